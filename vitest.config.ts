import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { defineConfig, type TestUserConfig } from "vitest/config";

const root = import.meta.dirname;
const integration = "**/*.int.test.ts";
const elsewhere = ["node_modules", ".next*", "dist"];

// For etcd and kube-apiserver, which otherwise spend much of their start on collecting garbage.
process.env.GOGC ??= "400";

/** The test files that replace a module, which would stay replaced for the files after them. */
const mocking = readdirSync(root, { withFileTypes: true })
  .filter((entry) => entry.isDirectory() && !/^(\.|node_modules$|dist$)/.test(entry.name))
  .flatMap(({ name }) =>
    readdirSync(join(root, name), { recursive: true, encoding: "utf8" }).map((f) => join(name, f)),
  )
  .filter((file) => /\.test\.tsx?$/.test(file))
  .filter((file) => /\bvi\.(mock|doMock)\(/.test(readFileSync(join(root, file), "utf8")));

/** Loading the modules takes longer than most files' tests, so files share a process if they can. */
function projects(name: string, own: string[], test: TestUserConfig & { exclude: string[] }) {
  const shared = { ...test, name, isolate: false, exclude: [...test.exclude, ...mocking] };
  const isolated = { ...test, name: `${name}-isolated`, include: own };
  return [shared, isolated].map((each) => ({ extends: true as const, test: each }));
}

/** Each runs a whole control plane. Beside many other files, its etcd would starve and lose its leader. */
const controlPlanes = [
  "lab/demo/lab.int.test.ts",
  "lab/demo/run-demo.int.test.ts",
  "server/sources/kubernetes/probe/api-servers.int.test.ts",
  "test/release/public-names.int.test.ts",
];

const againstRealPrograms = {
  exclude: elsewhere,
  testTimeout: 120_000,
  hookTimeout: 120_000,
  expect: { poll: { timeout: 40_000, interval: 50 } },
};

export default defineConfig({
  resolve: { alias: { "@": root } },
  test: {
    // Most of a test's time goes in waiting for a real server, so there are more workers than cores.
    maxWorkers: 5,
    // A new process would spend much of its life growing its heap.
    execArgv: ["--min-semi-space-size=32", "--max-semi-space-size=64"],
    globalSetup: "test/build-threads.ts",
    setupFiles: "test/after-each-file.ts",
    projects: [
      ...projects("unit", mocking, {
        include: ["**/*.test.{ts,tsx}"],
        exclude: [...elsewhere, integration],
        testTimeout: 30_000,
        expect: { poll: { timeout: 15_000, interval: 20 } },
      }),
      ...projects(
        "integration",
        mocking.filter((file) => file.endsWith(".int.test.ts")),
        {
          ...againstRealPrograms,
          include: [integration],
          exclude: [...elsewhere, ...controlPlanes],
          globalSetup: "test/global-setup.ts",
        },
      ),
      {
        extends: true,
        test: {
          ...againstRealPrograms,
          name: "integration-control-plane",
          include: controlPlanes,
          maxWorkers: 2,
          sequence: { groupOrder: 1 },
          globalSetup: "test/global-setup.ts",
        },
      },
      // The lab's own etcd is 3.4. Only the tests of what speaks to etcd are run again.
      {
        extends: true,
        test: {
          ...againstRealPrograms,
          name: "etcd-3.5",
          isolate: false,
          include: [`server/sources/etcd/${integration}`],
          globalSetup: "test/etcd-3.5/fetch.ts",
          setupFiles: "test/etcd-3.5/use.ts",
        },
      },
    ],
  },
});
