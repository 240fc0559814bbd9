import { readdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { root } from "./script.js";

const METHOD = /^ {4}async (\w+)\(.*?^ {4}\}\n/gms;
const COMMENT = /^ *\/\*\*.*?\*\/\n/gms;

/**
 * Bundles the generated clients that we import, where every other package stays outside. As files
 * they take 40 MB and half a second to load: 700 modules, an HTTP client that we never call, and
 * hundreds of methods, of which we call a few.
 * @type {import("esbuild").Plugin}
 */
export const bundleKubernetesClient = {
  name: "kubernetes-client",
  async setup(build) {
    const mentioned = await membersMentionedIn(["server", "lab"]);
    build.onResolve({ filter: /^@kubernetes\/client-node\/dist\/gen\// }, ({ path }) => ({
      path: join(root, "node_modules", path),
    }));
    build.onResolve({ filter: /^\.\/isomorphic-fetch\.js$/ }, ({ path, importer }) => ({
      path: join(dirname(importer), path),
      sideEffects: false,
    }));
    // esbuild drops unused classes, but no method of a class that is used.
    build.onLoad({ filter: /client-node\/dist\/gen\/apis\/\w+Api\.js$/ }, async ({ path }) => ({
      contents: (await readFile(path, "utf8"))
        .replace(COMMENT, "")
        .replace(METHOD, (method, name) => (mentioned.has(String(name)) ? method : "")),
    }));
  },
};

/**
 * Every name that follows a dot.
 * @param {string[]} folders
 */
async function membersMentionedIn(folders) {
  /** @type {Set<string>} */
  const names = new Set();
  for (const folder of folders) {
    for (const file of await readdir(join(root, folder), { recursive: true })) {
      if (!file.endsWith(".ts")) continue;
      const source = await readFile(join(root, folder, file), "utf8");
      for (const [name] of source.matchAll(/(?<=\.)\w+/g)) names.add(name);
    }
  }
  return names;
}
