import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import { defineConfig, globalIgnores } from "eslint/config";
import tseslint from "typescript-eslint";
import { importLayers } from "./scripts/import-layers.js";

const tests = ["**/*.test.{ts,tsx}", "playwright/**", "test/**"];

function mayNotImport(files, group, message) {
  return {
    files,
    ignores: tests,
    rules: { "no-restricted-imports": ["error", { patterns: [{ group, message }] }] },
  };
}

export default defineConfig(
  globalIgnores([".next*", "dist", "data", "test-results", "playwright-report", "next-env.d.ts"]),
  js.configs.recommended,
  tseslint.configs.strictTypeChecked,
  {
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      eqeqeq: "error",
      "no-undef": "off",
      "@typescript-eslint/switch-exhaustiveness-check": [
        "error",
        { considerDefaultExhaustiveForUnions: true },
      ],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
      "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }],
    },
  },
  { files: [...tests, "*.config.{js,mjs}"], extends: [tseslint.configs.disableTypeChecked] },
  { files: ["app/**", "components/**"], extends: [reactHooks.configs.flat.recommended] },
  {
    ignores: tests,
    plugins: { watchglass: { rules: { "import-layers": importLayers } } },
    rules: { "watchglass/import-layers": "error" },
  },
  mayNotImport(["app/**", "components/**"], ["node:*"], "This runs in the browser."),
  mayNotImport(["server/**"], ["react"], "Only the pages render."),
  mayNotImport(["lib/**"], ["node:*", "react", "next"], "lib/ serves both server and browser."),
  {
    ignores: ["lab/**"],
    rules: {
      "@typescript-eslint/no-restricted-imports": [
        "error",
        {
          patterns: [
            { group: ["**/lab/scenarios/**"], message: "The naive models stay in the lab." },
          ],
        },
      ],
    },
  },
  {
    files: ["lib/**"],
    ignores: tests,
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector:
            "MemberExpression[object.name=/^(Date|performance)$/][property.name='now'], NewExpression[callee.name='Date'][arguments.length=0]",
          message: "lib/ has no clock of its own: take the time as an argument.",
        },
      ],
    },
  },
);
