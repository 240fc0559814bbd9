import { ESLint } from "eslint";
import tseslint from "typescript-eslint";
import { expect, test } from "vitest";

// The project's own config, so that a rule which is not switched on fails here.
const eslint = new ESLint({
  overrideConfig: tseslint.configs.disableTypeChecked,
  ruleFilter: ({ ruleId }) => /import-layers|no-restricted/.test(ruleId),
});

async function faults(filePath, code) {
  const [{ messages }] = await eslint.lintText(code, { filePath });
  return messages.map(({ message }) => message);
}

test.each([
  ["server/store/a.ts", 'import { b } from "../api/b";', "may not import from server/api"],
  ["server/store/a.ts", 'import type { B } from "@/server/queries/b";', "may not import"],
  ["server/store/a.ts", 'export * from "@/server/util/../api/b";', "may not import"],
  ["server/store/a.ts", 'type B = import("../api/b").B;', "may not import"],
  ["server/api/a.ts", 'export { serve } from "../serve";', "may not import"],
  ["server/serve.ts", 'await import("@/lab/demo/b");', "server may import only from lib, server"],
  ["server/api/a.ts", 'import "@/test/ask";', "may import only"],
  ["server/new/a.ts", 'import "../util/b";', "server/new is in no layer"],
  ["lib/kinds/node/a.ts", 'import { b } from "../../core/b";', "only `import type`"],
  ["lib/kinds/node/a.ts", 'import type { B } from "@/lib/timeline/b";', "may not import"],
  ["lib/util/a.ts", 'import type { B } from "../core/b";', "may not import"],
  ["lib/model/a.ts", 'import "../kinds";', "may not import from lib/kinds"],
  ["lib/core/a.ts", 'import "@/server/util/b";', "lib may import only from lib"],
  ["components/ui/a.tsx", 'import "../views/b";', "may not import"],
  ["app/a.tsx", 'import "@/server/util/b";', "may import only"],
  ["lib/core/a.ts", 'import "node:fs";', "node:fs"],
  ["components/ui/a.tsx", 'import "node:fs";', "node:fs"],
  ["server/api/a.ts", 'import "react";', "react"],
  ["lib/core/a.ts", "Date.now();", "no clock"],
  ["server/cli/a.ts", 'import "@/lab/scenarios/b";', "naive models"],
])("%s may not say %s", async (file, code, fault) => {
  expect(await faults(file, code)).toEqual([expect.stringContaining(fault)]);
});

test.each([
  ["server/api/routes/a.ts", 'import "../b"; import "@/server/store/b"; import "@/package.json";'],
  ["server/cli/a.ts", 'import "../serve"; await import("@/lab/demo/b");'],
  ["lib/kinds/node/a.ts", 'import type { State } from "@/lib/core/state";'],
  ["lib/core/a.ts", 'import "@/lib/kinds";'],
  ["lab/demo/a.ts", 'import "@/server/serve";'],
  ["server/store/a.test.ts", 'import "@/lab/b"; import "../api/b";'],
  ["bench/a.ts", 'import "@/lab/b";'],
])("%s may say %s", async (file, code) => {
  expect(await faults(file, code)).toEqual([]);
});
