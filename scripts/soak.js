import { buildThreads } from "./build-threads.js";
import { ensurePackages } from "./ensure-packages.js";
import { runBundled } from "./run-bundled.js";
import { script } from "./script.js";

await script(async (args) => {
  // A test runs this file too, and must not have its packages reinstalled under it.
  if (process.env.npm_lifecycle_event === "soak") await ensurePackages();
  await buildThreads();
  await runBundled(["soak/main.ts", "soak/*-main.ts"], args);
});
