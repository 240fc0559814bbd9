import { ensureBuild } from "./ensure-build.js";
import { script } from "./script.js";

await script(() => ensureBuild({ force: true }));
