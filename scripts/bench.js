import { ensureBuild } from "./ensure-build.js";
import { ensureChromium } from "./ensure-chromium.js";
import { runBundled } from "./run-bundled.js";
import { script } from "./script.js";

await script(async (args) => {
  await ensureBuild();
  await ensureChromium();
  await runBundled(["bench/main.ts", "bench/**/*-main.ts"], args);
});
