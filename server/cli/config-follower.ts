import { stat } from "node:fs/promises";
import { delimiter } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { groupBy } from "@/lib/util/group-by";
import { valueAt } from "../config/data-path";
import { versionOf } from "../sources/kubernetes/credentials/tracked-files";
import { messageOf } from "../util/errors";
import { pause } from "../util/signals";
import type { Flags } from "./apply-flags";
import type { Config } from "../config/config";
import { ConfigError, summariseProblem } from "../config/config-error";
import { loadConfig } from "./load-config";
import { resolvePath, type Surroundings } from "../config/paths";

/**
 * How long the files must have been left alone. A file that is half written can be valid and merely
 * lack its last sources, so what would take something away, or raise the banner, waits for longer.
 */
const TIMING = { pollMs: 250, quietMs: 500, doubtMs: 3000 };

export interface Reloadable {
  reload: (config: Config) => Promise<void>;
  rejectConfig: (problems: string[]) => void;
}

type Reading = { config: Config } | { problems: string[] };

/**
 * Loads the config, and again when its files change or it is asked to. It polls, because `fs.watch`
 * loses a file that is replaced by a rename or a ConfigMap's symlink swap, and misses much on NFS.
 */
export class ConfigFollower {
  private readonly files: string[];
  /** Of the files when they were last acted on. */
  private version = "";
  private asked = false;
  private rejected = false;

  constructor(
    private readonly flags: Flags,
    private readonly cwd: Surroundings = { dir: process.cwd(), env: process.env },
    private readonly timing = TIMING,
  ) {
    const named = [flags.config ?? "", ...(flags.kubeconfig ?? "").split(delimiter)];
    this.files = named.filter(Boolean).map((file) => resolvePath(file, cwd));
  }

  /** The config to start with. Throws a `ConfigError`. */
  async load(): Promise<Config> {
    this.version = await this.currentVersion();
    return loadConfig(this.flags, this.cwd);
  }

  /** Reloads soon, whether or not a file has changed. */
  ask(): void {
    this.asked = true;
  }

  async follow(initial: Config, server: Reloadable, signal: AbortSignal): Promise<void> {
    let running = initial;
    let seen = { version: this.version, at: -Infinity };
    const quietFor = (ms: number) => performance.now() - seen.at >= ms;

    while (!signal.aborted) {
      await pause(this.timing.pollMs, signal);
      const version = await this.currentVersion();
      if (version !== seen.version) seen = { version, at: performance.now() };
      const { asked } = this;
      if (!asked && (version === this.version || !quietFor(this.timing.quietMs))) continue;

      const reading = await this.read(running);
      const doubtful = "problems" in reading || takesAway(running, reading.config);
      if (doubtful && !quietFor(this.timing.doubtMs)) continue;
      if (version !== (await this.currentVersion())) continue;

      this.version = version;
      if (asked) this.asked = false;
      if ("problems" in reading) this.reject(server, reading.problems);
      else if (asked || this.rejected || !isDeepStrictEqual(running, reading.config)) {
        running = reading.config;
        this.rejected = false;
        await server.reload(running);
      }
    }
  }

  private reject(server: Reloadable, problems: string[]): void {
    this.rejected = true;
    server.rejectConfig(problems);
  }

  private async read(running: Config): Promise<Reading> {
    for (const file of this.files) {
      // A second read of `--config <(…)` would find nothing, and one of a named pipe would hang.
      const isPipe = (await stat(file).catch(() => undefined))?.isFIFO();
      if (isPipe) return { problems: [`${file} is a pipe, and cannot be read again`] };
    }
    try {
      return { config: await loadConfig(this.flags, this.cwd, running) };
    } catch (error) {
      if (error instanceof ConfigError) return { problems: error.problems.map(summariseProblem) };
      return { problems: [messageOf(error)] };
    }
  }

  private async currentVersion(): Promise<string> {
    return (await Promise.all(this.files.map(versionOf))).join();
  }
}

/** Whether a running source would stop or start again, or what a receiver was told be forgotten. */
function takesAway(running: Config, next: Config): boolean {
  const partsOf = ({ etcd, apisixFiles, upstreams, clusters, alerts }: Config) => [
    ...[...etcd, ...apisixFiles, ...upstreams, ...clusters],
    ...(alerts ? ["alerts", ...alerts.receivers] : []),
  ];
  // Only those of one name are compared, since there may be thousands.
  const nameOf = (part: unknown) =>
    JSON.stringify([valueAt(part, ["id"]), valueAt(part, ["name"])]);
  const kept = groupBy(partsOf(next), nameOf);
  return partsOf(running).some(
    (part) => !kept.get(nameOf(part))?.some((each) => isDeepStrictEqual(part, each)),
  );
}
