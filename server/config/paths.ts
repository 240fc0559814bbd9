import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { nonEmptyText } from "./fields";

/** What a config's paths and defaults depend on. */
export interface Surroundings {
  /** The folder that relative paths start from. */
  dir: string;
  env: NodeJS.ProcessEnv;
}

export function resolvePath(path: string, { dir, env }: Surroundings): string {
  return /^~($|\/)/.test(path) ? join(env.HOME ?? homedir(), path.slice(1)) : resolve(dir, path);
}

export function pathField(surroundings: Surroundings) {
  return nonEmptyText.transform((path) => resolvePath(path, surroundings));
}

export function readableFileField(surroundings: Surroundings) {
  return pathField(surroundings).superRefine((path, context) => {
    const trouble = whyUnreadable(path);
    // What is not a path may be a pasted key, so only a file name with an extension is shown.
    const shown = /^[^\s]+\.\w{1,5}$/.test(path) ? path : "it";
    if (trouble) context.addIssue(`must be the path of a readable file, and ${shown} ${trouble}`);
  });
}

export function whyUnreadable(path: string): string | undefined {
  try {
    accessSync(path, constants.R_OK);
    return statSync(path).isDirectory() ? "is a folder" : undefined;
  } catch (error) {
    const denied = error instanceof Error && "code" in error && error.code === "EACCES";
    return denied ? "may not be read by this user" : "does not exist";
  }
}
