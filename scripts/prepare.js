import { ensureBuild } from "./ensure-build.js";
import { isPackaging } from "./is-packaging.js";
import { Failure, root, script } from "./script.js";

await script(async () => {
  const { npm_config_global: global, _PACOTE_NO_PREPARE_: gitSource } = process.env;
  // npm passes --global on to the install in its clone, which then links to a folder it deletes.
  if (global === "true" && gitSource) {
    throw new Failure(
      "npm cannot install Watchglass globally from git. Run `npm pack` on the same address, " +
        "and install the file that it makes.",
    );
  }
  if (isPackaging(process.env, root)) await ensureBuild();
});
