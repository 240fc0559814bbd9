import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import { defineConfig, globalIgnores } from "eslint/config";
import tseslint from "typescript-eslint";

const tests = ["**/*.test.{ts,tsx}", "playwright/**", "test/**"];

/** Imports point one way: app → components → lib, and server → lib. */
function mayNotImport(files, folders, packages = []) {
  const group = [...folders.flatMap((name) => [`@/${name}/**`, `../**/${name}/**`]), ...packages];
  const message = "Imports point one way: app → components → lib, and server → lib.";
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
  mayNotImport(["app/**"], ["server", "test"], ["node:*"]),
  mayNotImport(["components/**"], ["app", "server", "test"], ["node:*"]),
  mayNotImport(["server/**"], ["app", "components", "test"], ["react"]),
  mayNotImport(["lib/**"], ["app", "components", "server", "test"], ["node:*", "react", "next"]),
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
