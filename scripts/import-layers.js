import { statSync } from "node:fs";
import { dirname, join, relative } from "node:path";

/** The folders of the product that each may import from. The first that holds a file counts. */
const REACH = {
  lib: ["lib"],
  components: ["lib", "components"],
  app: ["lib", "components", "app"],
  "server/cli": ["lib", "server", "lab"],
  server: ["lib", "server"],
  lab: ["lib", "server", "lab"],
};

/**
 * The layers inside a folder, from the bottom up. Each imports only from those before it, types
 * included. `*` is the files that lie in the folder itself.
 * @type {Record<string, string | undefined>}
 */
const LAYERS = {
  lib: "util < model < kinds < core < timeline < alerts < protocol",
  components: "data < ui < kinds < views",
  server:
    "util < config < store < queries < recorder < replicas < probing < sources < alerts < api < * < cli",
};

/** The one way back: the types of the state and its events are inferred from the list of kinds. */
const TYPES_ONLY = ["lib/model → lib/core", "lib/kinds → lib/core"];

/**
 * What is wrong with an import, if anything. Both paths are from the project's root.
 * @param {string} from
 * @param {string} to
 * @param {boolean} isType
 */
function faultOf(from, to, isType) {
  const [own, reach] = Object.entries(REACH).find(([name]) => from.startsWith(`${name}/`)) ?? [];
  const [source, target] = [placeOf(from), placeOf(to)];
  // A file at the root, such as package.json, is in no layer.
  if (!own || !reach || !to.includes("/")) return undefined;
  if (!reach.includes(target.top)) return `${own} may import only from ${reach.join(", ")}.`;

  const order = LAYERS[source.top];
  if (!order || source.top !== target.top) return undefined;
  const layers = order.split(" < ");
  const stray = [source, target].find(({ layer }) => !layers.includes(layer));
  if (stray) return `${stray.name} is in no layer: add it to scripts/import-layers.js.`;
  if (layers.indexOf(target.layer) <= layers.indexOf(source.layer)) return undefined;
  if (!TYPES_ONLY.includes(`${source.name} → ${target.name}`)) {
    return `${source.name} may not import from ${target.name}: ${order}.`;
  }
  return isType ? undefined : `${source.name} may only \`import type\` from ${target.name}.`;
}

/** @param {string} path */
function placeOf(path) {
  const [top = "", folder = "", ...rest] = path.split("/");
  const layer = rest.length > 0 ? folder : "*";
  return { top, layer, name: `${top}/${layer}` };
}

/**
 * The ESLint rule that holds imports to the tables above, however their paths are spelt.
 * @type {import("eslint").Rule.RuleModule}
 */
export const importLayers = {
  create(context) {
    const from = relative(context.cwd, context.filename);

    /** @param {{ type: string, source?: unknown, importKind?: string, exportKind?: string }} node */
    function check({ type, source, importKind, exportKind }) {
      const literal = /** @type {import("eslint").Rule.Node | null | undefined} */ (source);
      if (literal?.type !== "Literal" || typeof literal.value !== "string") return;
      const { value } = literal;
      if (!/^(@\/|\.)/.test(value)) return;
      const path = value.startsWith("@/") ? join(value.slice(2)) : join(dirname(from), value);
      const isFolder = statSync(join(context.cwd, path), { throwIfNoEntry: false })?.isDirectory();
      const to = isFolder ? join(path, "index") : path;
      const isType = (importKind ?? exportKind) === "type" || type === "TSImportType";
      const message = faultOf(from, to, isType);
      if (message) context.report({ node: literal, message });
    }

    return {
      ImportDeclaration: check,
      ImportExpression: check,
      ExportAllDeclaration: check,
      ExportNamedDeclaration: check,
      TSImportType: check,
    };
  },
};
