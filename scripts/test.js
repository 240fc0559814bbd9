import { ensureBuild } from "./ensure-build.js";
import { ensureChromium } from "./ensure-chromium.js";
import { step } from "./run.js";
import { announce, script } from "./script.js";

// Under NODE_ENV=production, React and Vite would load builds that tests cannot use.
const env = { NODE_ENV: undefined };

await script(async (vitestArgs) => {
  const everything = vitestArgs.length === 0;
  await ensureBuild();
  if (everything) await ensureChromium();

  // Vitest's global setup installs etcd and kube-apiserver, which the browser tests use too.
  announce("Running the unit and integration tests");
  await step("a test failed", ["node_modules/.bin/vitest", "run", ...vitestArgs], { env });
  if (!everything) return;

  announce("Running the browser tests");
  await step("a browser test failed", ["node_modules/.bin/playwright", "test"], { env });
});
