import { spawn } from "node:child_process";
import { basename, resolve } from "node:path";
import { z } from "zod";
import { formatDuration } from "@/lib/util/format";
import { errorCode } from "@/server/util/errors";
import { Refused } from "../../watch/source";
import { unusable } from "../api";
import { bearer, keyPair, type Identity } from "./identity";
import type { ClusterEntry, ExecEntry, Located } from "./entries";
import { parseGoYaml } from "./go-yaml";
import type { Route } from "./route";

const MIN_PAUSE_MS = 1000;
const MAX_PAUSE_MS = 10_000;
/** Runs that are further apart than this are not retries. */
const CALM_MS = 60_000;
const RENEW_EARLY_MS = 30_000;
/**
 * After each run in a row that timed out. Such a plugin may be waiting for a person, and open a
 * browser tab each time. It may as well have met an outage, so the first pause is short.
 */
const PAUSES_AFTER_TIMEOUT_MS = [5, 30, 120].map((minutes) => minutes * 60_000);
/** For a person at our own terminal to sign in. */
const INTERACTIVE_TIMEOUT_MS = 300_000;

class TimedOut extends Refused {}

/** Keeps an exec plugin's identity current, with one run at a time and a pause between runs. */
export class ExecPlugin {
  private readonly stopped = new AbortController();
  private held: (Issued & { renewAt: number }) | undefined;
  private lastRun: Promise<Identity> | undefined;
  /** Monotonic. Infinity while a run is under way. */
  private restsUntil = 0;
  private pauseMs = MIN_PAUSE_MS;
  private timeouts = 0;

  constructor(
    readonly call: PluginCall,
    private readonly options: PluginOptions,
  ) {}

  identity(): Promise<Identity> {
    const { held } = this;
    if (!held || Date.now() >= held.expiresAt) return this.renew();
    // Renewing early and in the background keeps a slow plugin from holding up a request. If that
    // fails, it fails again in the open once the identity has expired.
    if (Date.now() >= held.renewAt) this.renew().catch(() => undefined);
    return Promise.resolve(held.identity);
  }

  /** A late 401 for an identity that has been replaced says nothing about the new one. */
  rejected(identity: Identity): void {
    if (this.held?.identity === identity) this.held = undefined;
  }

  /** Somebody has changed a file, so a plugin that timed out is worth another run. */
  wake(): void {
    if (this.timeouts > 0 && this.restsUntil !== Infinity) this.restsUntil = 0;
    this.timeouts = 0;
  }

  stop(): void {
    this.stopped.abort();
  }

  /** During a run and the pause after it, every caller gets that run's outcome. */
  private renew(): Promise<Identity> {
    const restedMs = performance.now() - this.restsUntil;
    if (this.lastRun && restedMs < 0) return this.lastRun;
    const isRetry = this.lastRun !== undefined && restedMs < CALM_MS;
    this.pauseMs = isRetry ? Math.min(this.pauseMs * 2, MAX_PAUSE_MS) : MIN_PAUSE_MS;
    this.restsUntil = Infinity;
    this.lastRun = this.run()
      .catch((error: unknown) => this.failed(error))
      .finally(() => (this.restsUntil = performance.now() + this.pauseMs));
    return this.lastRun;
  }

  private failed(error: unknown): never {
    if (!(error instanceof TimedOut)) throw error;
    this.pauseMs = PAUSES_AFTER_TIMEOUT_MS[this.timeouts++] ?? Math.max(...PAUSES_AFTER_TIMEOUT_MS);
    throw unusable(
      `${error.message}, and rests for ${formatDuration(this.pauseMs)}. If it needs a person, ` +
        "sign in with kubectl, then touch the kubeconfig to have it run at once",
    );
  }

  private async run(): Promise<Identity> {
    const issued = await runPlugin(this.call, { ...this.options, signal: this.stopped.signal });
    this.timeouts = 0;
    const early = Math.min(RENEW_EARLY_MS, (issued.expiresAt - Date.now()) / 2);
    this.held = { ...issued, renewAt: issued.expiresAt - early };
    return issued.identity;
  }
}

const MAX_OUTPUT_BYTES = 1024 * 1024;
/** How Go writes a time that was never set. */
const NO_TIME = "0001-01-01T00:00:00Z";

/** One way to call an exec plugin. Two calls that are equal give the same identity. */
export interface PluginCall {
  command: string;
  args: string[];
  env: Record<string, string>;
  apiVersion: string;
  installHint?: string;
  /** It is given our terminal. */
  interactive: boolean;
}

export interface PluginOptions {
  env: NodeJS.ProcessEnv;
  timeoutMs: number;
  showErrors: boolean;
}

interface Issued {
  identity: Identity;
  /** Epoch ms. Infinity when the identity holds until it is rejected. */
  expiresAt: number;
}

const execCredential = z.object({
  apiVersion: z.string(),
  kind: z.literal("ExecCredential").optional(),
  status: z.object({
    token: z.string().nullish(),
    clientCertificateData: z.string().nullish(),
    clientKeyData: z.string().nullish(),
    expirationTimestamp: z.iso.datetime({ offset: true }).nullish(),
  }),
});

export function pluginCall(
  exec: Located<ExecEntry>,
  cluster: ClusterEntry,
  route: Route,
  hasTerminal: boolean,
): PluginCall {
  const { command, args, apiVersion } = exec;
  const interactive = hasTerminal && exec.interactiveMode !== "Never";
  if (exec.interactiveMode === "Always" && !interactive) {
    throw unusable(`${nameOf(exec)} needs a terminal (interactiveMode: Always)`);
  }
  const spec = {
    interactive,
    cluster: exec.provideClusterInfo ? clusterInfo(cluster, route) : undefined,
  };
  const env = {
    ...Object.fromEntries(exec.env.map(({ name, value }) => [name, value])),
    KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: "ExecCredential", spec }),
  };
  // A bare name is looked up on PATH, and any other path is relative to the kubeconfig.
  const path = command.includes("/") ? resolve(exec.dir, command) : command;
  return {
    command: path,
    args,
    env,
    apiVersion,
    installHint: exec.installHint ?? undefined,
    interactive,
  };
}

function clusterInfo(cluster: ClusterEntry, route: Route) {
  return {
    server: route.server,
    "tls-server-name": route.serverName,
    "insecure-skip-tls-verify": route.insecure,
    "certificate-authority-data": route.ca && Buffer.from(route.ca).toString("base64"),
    "proxy-url": cluster.proxyUrl,
    config: cluster.pluginConfig,
  };
}

/** Only the program's name: arguments may be secret, even when written into `command`. */
export function nameOf({ command }: { command: string }): string {
  return `exec plugin ${basename(command.replace(/\s-.*/s, ""))}`;
}

/** No error holds the plugin's output, since either stream may have a credential in it. */
async function runPlugin(
  call: PluginCall,
  options: PluginOptions & { signal: AbortSignal },
): Promise<Issued> {
  const output = await capture(call, options);
  const { apiVersion, status } = execCredential.safeParse(parseGoYaml(output).data).data ?? {};
  if (!status) throw unusable(`${nameOf(call)} did not print an ExecCredential`);
  if (apiVersion !== call.apiVersion) {
    throw unusable(`${nameOf(call)} answered in another version than ${call.apiVersion}`);
  }
  const identity = {
    authorization: status.token ? bearer(status.token) : undefined,
    ...keyPair(status.clientCertificateData ?? undefined, status.clientKeyData ?? undefined),
  };
  if (!identity.authorization && !identity.cert) {
    throw unusable(`${nameOf(call)} gave neither a token nor a certificate`);
  }
  const expiry = status.expirationTimestamp ?? NO_TIME;
  return { identity, expiresAt: expiry === NO_TIME ? Infinity : Date.parse(expiry) };
}

function capture(
  call: PluginCall,
  { env, timeoutMs, showErrors, signal }: Parameters<typeof runPlugin>[1],
): Promise<string> {
  const name = nameOf(call);
  const finished = new AbortController();
  const output = new Promise<string>((resolve, reject) => {
    // In a process group of its own, so that the children of a wrapper script end with it. One
    // that asks a person stays in ours, which has the terminal.
    const child = spawn(call.command, call.args, {
      env: { ...env, ...call.env },
      stdio: [call.interactive ? "inherit" : "ignore", "pipe", showErrors ? "inherit" : "ignore"],
      detached: !call.interactive,
    });
    child.on("error", reject);
    if (child.pid === undefined) return;
    const target = call.interactive ? child.pid : -child.pid;

    const stop = (why: string, Failure = Refused) => {
      reject(new Failure("credentials", `${name} ${why}`));
      child.stdout.destroy();
      kill(target);
    };
    const limitMs = call.interactive ? INTERACTIVE_TIMEOUT_MS : timeoutMs;
    const timer = setTimeout(stop, limitMs, `did not finish within ${limitMs / 1000} s`, TimedOut);
    finished.signal.addEventListener("abort", () => clearTimeout(timer));
    signal.addEventListener("abort", () => stop("was stopped"), { signal: finished.signal });

    let text = "";
    child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
      text += chunk;
      if (text.length > MAX_OUTPUT_BYTES) stop("printed more than 1 MiB");
    });
    child.on("close", (code, killedBy) => {
      const ending = killedBy ? `was killed by ${killedBy}` : `exited with code ${String(code)}`;
      const hint = showErrors ? "" : " (kubectl or watchglass check --connect shows its message)";
      if (code === 0) resolve(text);
      else reject(unusable(`${name} ${ending}${hint}`));
    });
  });
  return output
    .catch((error: unknown) => explainStart(error, call))
    .finally(() => finished.abort());
}

/** Node's own error carries the arguments, so only its code is passed on. */
function explainStart(error: unknown, call: PluginCall): never {
  const code = errorCode(error);
  if (code === undefined) throw error;
  const hint = call.installHint ? `: ${call.installHint.trim().replace(/\s+/g, " ")}` : "";
  const why = code === "ENOENT" ? `was not found${hint}` : `could not be started (${code})`;
  throw unusable(`${nameOf(call)} ${why}`, Object.assign(new Error(code), { code }));
}

function kill(target: number): void {
  try {
    process.kill(target, "SIGKILL");
  } catch {
    // It has ended already.
  }
}
