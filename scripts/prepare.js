import { ensureBuild } from "./ensure-build.js";
import { isPackaging } from "./is-packaging.js";
import { root, script } from "./script.js";

await script(async () => {
  if (isPackaging(process.env, root)) await ensureBuild();
});
