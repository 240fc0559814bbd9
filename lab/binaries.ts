import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";

export const labBinaries = ["etcd", "kube-apiserver"] as const;
/** The envtest archive lacks these, so they can be had only from conda-forge. */
export const controllerBinaries = ["kube-controller-manager", "kube-scheduler"] as const;
export type ControllerBinary = (typeof controllerBinaries)[number];
export type LabBinary =
  (typeof labBinaries)[number] | ControllerBinary | "kubectl" | "oauth2-proxy";

export type Environment = Readonly<Record<string, string | undefined>>;

/** The folder that missing binaries are installed into. */
export function binaryCache(env: Environment): string {
  const home = env.HOME ?? homedir();
  const usual = process.platform === "darwin" ? "Library/Caches" : ".cache";
  const chosen = env.XDG_CACHE_HOME ?? "";
  return join(chosen === "" ? join(home, usual) : chosen, "watchglass", "bin");
}

export function findOnPath(name: string, env: Environment): string | undefined {
  return findIn((env.PATH ?? "").split(delimiter), name);
}

export function findBinary(name: LabBinary, env: Environment): string | undefined {
  // Tests compare us with one version of it, and a developer's own may be any, or a wrapper.
  if (name === "kubectl") return findIn([binaryCache(env)], name);
  return (
    findIn([env.KUBEBUILDER_ASSETS ?? ""], name) ??
    findOnPath(name, env) ??
    findIn([binaryCache(env)], name)
  );
}

export function hasControllers(env: Environment = process.env): boolean {
  return controllerBinaries.every((name) => findBinary(name, env) !== undefined);
}

export function requireBinary(name: LabBinary, env: Environment = process.env): string {
  const path = findBinary(name, env);
  if (path !== undefined) return path;
  throw new Error(
    `${name} is not in KUBEBUILDER_ASSETS, on PATH or in ${binaryCache(env)}. ` +
      "`npm test` and `npm start` install it; or set KUBEBUILDER_ASSETS to a folder that holds it.",
  );
}

function findIn(folders: string[], name: string): string | undefined {
  return folders
    .filter((folder) => folder !== "")
    .map((folder) => resolve(folder, name))
    .find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
