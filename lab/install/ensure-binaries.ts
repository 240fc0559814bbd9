import { chmod, copyFile, mkdir, mkdtemp, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { messageOf } from "@/server/util/errors";
import {
  binaryCache,
  controllerBinaries,
  findBinary,
  labBinaries,
  type Environment,
  type LabBinary,
} from "../binaries";
import { scratchDir } from "@/server/util/folders";
import { condaInstallers } from "./conda";
import { envtestArchive, envtestInstaller } from "./envtest";
import { runIn, type Installer } from "./installer";
import { LabUnavailable } from "./lab-unavailable";

export interface EnsureOptions {
  progress: (message: string) => void;
  signal?: AbortSignal;
  env?: Environment;
  /** Tried in order. The default is conda-forge, then the envtest archive. */
  installers?: Installer[];
}

/** Installs into the user's cache whichever of etcd and kube-apiserver cannot be found. */
export function ensureBinaries(options: EnsureOptions): Promise<void> {
  return ensure(labBinaries, options);
}

/** The same for the controller manager and the scheduler. Gives false, and says why, if it cannot. */
export function ensureControllers(options: EnsureOptions): Promise<boolean> {
  return ensureFromConda(controllerBinaries, options);
}

/** The same for kubectl, which only tests run. */
export function ensureKubectl(options: EnsureOptions): Promise<boolean> {
  return ensureFromConda(["kubectl"], options);
}

/** The same for oauth2-proxy. */
export function ensureOauth2Proxy(options: EnsureOptions): Promise<boolean> {
  return ensureFromConda(["oauth2-proxy"], options);
}

async function ensureFromConda(wanted: readonly LabBinary[], options: EnsureOptions) {
  const { progress, env = process.env, installers = condaInstallers(env) } = options;
  try {
    await ensure(wanted, { ...options, installers });
    return true;
  } catch (error) {
    if (!(error instanceof LabUnavailable)) throw error;
    progress(error.message);
    return false;
  }
}

async function ensure(wanted: readonly LabBinary[], options: EnsureOptions): Promise<void> {
  const { progress, env = process.env, signal = new AbortController().signal } = options;
  const missing = wanted.filter((name) => findBinary(name, env) === undefined);
  if (missing.length === 0) return;

  const cache = binaryCache(env);
  const names = missing.join(" and ");
  const failures = [];
  for (const installer of options.installers ?? usualInstallers(env)) {
    progress(`Installing ${names} into ${cache}, from ${installer.name}. It can take minutes.`);
    try {
      await install(installer, missing, cache, signal);
      return;
    } catch (error) {
      signal.throwIfAborted();
      failures.push(`- ${installer.name}: ${explain(error)}`);
    }
  }
  throw LabUnavailable.missing(names, failures, env);
}

function usualInstallers(env: Environment): Installer[] {
  const archive = envtestArchive(process.platform, process.arch);
  return [...condaInstallers(env), ...(archive ? [envtestInstaller(archive)] : [])];
}

/** A binary enters the cache by a rename once it has run, so the cache never holds half of one. */
async function install(from: Installer, names: LabBinary[], cache: string, signal: AbortSignal) {
  await mkdir(cache, { recursive: true });
  const staging = scratchDir("install", dirname(cache));
  try {
    const fetched = await from.fetchInto(await mkdtemp(join(staging.path, "in-")), names, signal);
    for (const name of names) {
      const staged = join(staging.path, name);
      await copyFile(join(fetched, name), staged);
      await chmod(staged, 0o755);
      await runIn(
        staging.path,
        staged,
        name === "kubectl" ? ["version", "--client"] : ["--version"],
        signal,
      );
    }
    for (const name of names) await rename(join(staging.path, name), join(cache, name));
  } finally {
    await staging.remove();
  }
}

/** `fetch` says only "fetch failed", and keeps the reason in the cause. */
function explain(error: unknown): string {
  const cause = error instanceof Error ? error.cause : undefined;
  return cause === undefined ? messageOf(error) : `${messageOf(error)}: ${explain(cause)}`;
}
