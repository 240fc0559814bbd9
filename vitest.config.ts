import { defineConfig } from "vitest/config";

const integration = "**/*.int.test.ts";
const elsewhere = ["node_modules", ".next*", "dist"];

export default defineConfig({
  resolve: { alias: { "@": import.meta.dirname } },
  test: {
    // Most of a test's time goes in waiting for a real server, so there are more workers than cores.
    maxWorkers: 4,
    // Each file has a new process, which would spend much of its life growing its heap.
    execArgv: ["--min-semi-space-size=32", "--max-semi-space-size=64"],
    projects: [
      {
        extends: true,
        test: {
          name: "unit",
          include: ["**/*.test.{ts,tsx}"],
          exclude: [...elsewhere, integration],
          testTimeout: 30_000,
          expect: { poll: { timeout: 15_000, interval: 20 } },
        },
      },
      {
        extends: true,
        test: {
          name: "integration",
          include: [integration],
          globalSetup: "test/global-setup.ts",
          exclude: elsewhere,
          testTimeout: 120_000,
          hookTimeout: 120_000,
          expect: { poll: { timeout: 40_000, interval: 50 } },
        },
      },
    ],
  },
});
