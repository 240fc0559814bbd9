import { isatty } from "node:tty";
import { isDeepStrictEqual } from "node:util";
import type { ClusterAccess } from "@/server/config/config";
import { onAbort } from "@/server/util/signals";
import { Refused } from "../../watch/source";
import { ExecPlugin, nameOf, pluginCall, type PluginCall } from "./exec-plugin";
import { impersonation, staticIdentity, urlIdentity, type Identity } from "./identity";
import {
  inClusterContext,
  SERVICE_ACCOUNT_DIR,
  readKubeconfig,
  selectContext,
  type Context,
} from "./kubeconfig";
import { resolveRoute, serverOf, urlOf, type Route } from "./route";
import { TrackedFiles } from "./tracked-files";
import { Misconfigured, unusable } from "../api";

const PLUGIN_TIMEOUT_MS = 30_000;

export interface CredentialOptions {
  env?: NodeJS.ProcessEnv;
  serviceAccountDir?: string;
  pluginTimeoutMs?: number;
  /** Lets an exec plugin use our terminal. For commands, and never for the server's log. */
  showPluginErrors?: boolean;
}

/** All that a request needs. */
export interface Credentials {
  route: Route;
  identity: Identity;
  headers: Record<string, string[]>;
  /** Set when the identity comes from an exec plugin. */
  call?: PluginCall;
}

/** Where a client takes its credentials from, before each request. */
export interface CredentialSource {
  readonly server: string | undefined;
  /** Rejects with `Refused` when there are none. */
  current(signal: AbortSignal): Promise<Credentials>;
  /** The server answered 401 to these. */
  rejected(credentials: Credentials): void;
  close(): void;
}

interface Loaded extends Credentials {
  files: TrackedFiles;
}

/** One cluster's credentials, read again whenever a file behind them changes or they get a 401. */
export class CredentialStore implements CredentialSource {
  server: string | undefined;
  private context: string | undefined;
  private loaded: Loaded | undefined;
  private loading: Promise<Loaded> | undefined;
  private plugin: ExecPlugin | undefined;

  constructor(
    private readonly access: ClusterAccess,
    private readonly options: CredentialOptions = {},
  ) {
    this.context = access.context;
  }

  /** A deadline that passes in here is no fault of the cluster's, so an abort is a `Refused`. */
  async current(signal: AbortSignal): Promise<Credentials> {
    const slowDisk = () => unusable("the credentials are still being read from disk");
    const loaded = await abortable(this.load(), signal, slowDisk);
    const plugin = this.pluginFor(loaded.call);
    if (!plugin) return loaded;
    const slowPlugin = () => unusable(`${nameOf(plugin.call)} has not answered yet`);
    return { ...loaded, identity: await abortable(plugin.identity(), signal, slowPlugin) };
  }

  /**
   * Gives a plugin its own time, which is longer than a request's. It never rejects: the requests
   * that follow meet the same failure, and tell it.
   */
  async warmUp(signal: AbortSignal): Promise<void> {
    await this.current(signal).catch(() => undefined);
  }

  /** Reads and checks every file. It runs no plugin and dials nothing. */
  load(): Promise<Loaded> {
    this.loading ??= this.refresh()
      .catch(asMisconfigured)
      .finally(() => (this.loading = undefined));
    return this.loading;
  }

  rejected({ identity }: Credentials): void {
    this.loaded = undefined;
    this.plugin?.rejected(identity);
  }

  close(): void {
    this.plugin?.stop();
    this.plugin = undefined;
  }

  private async refresh(): Promise<Loaded> {
    const { loaded } = this;
    if (loaded && !(await loaded.files.changed())) return loaded;
    if (loaded) this.plugin?.wake();
    const files = new TrackedFiles();
    const context = await this.readContext(files);
    // Whoever runs `kubectl config use-context` does not mean to point this name at another cluster.
    this.context = context.name;
    this.server = serverOf(context.cluster);
    this.loaded = await resolveContext(context, files, this.options);
    return this.loaded;
  }

  private async readContext(files: TrackedFiles): Promise<Context> {
    const { inCluster, kubeconfig } = this.access;
    const { env = process.env, serviceAccountDir = SERVICE_ACCOUNT_DIR } = this.options;
    if (inCluster) return inClusterContext(env, serviceAccountDir);
    if (!kubeconfig?.length) throw unusable("neither kubeconfig nor inCluster is set");
    return selectContext(await readKubeconfig(kubeconfig, files), this.context);
  }

  /** A plugin outlives a reload that leaves its call the same, and so does its pause. */
  private pluginFor(call: PluginCall | undefined): ExecPlugin | undefined {
    if (isDeepStrictEqual(call, this.plugin?.call)) return this.plugin;
    const { env = process.env, pluginTimeoutMs: timeoutMs = PLUGIN_TIMEOUT_MS } = this.options;
    const { showPluginErrors: showErrors = false } = this.options;
    this.plugin?.stop();
    this.plugin = call && new ExecPlugin(call, { env, timeoutMs, showErrors });
    return this.plugin;
  }
}

async function resolveContext(
  { cluster, user }: Context,
  files: TrackedFiles,
  { env = process.env, showPluginErrors = false }: CredentialOptions,
): Promise<Loaded> {
  const route = await resolveRoute(cluster, files, env);
  const inUrl = urlIdentity(urlOf(cluster));
  const base = { files, route, identity: inUrl, headers: user ? impersonation(user) : {} };
  // Like kubectl, send no credentials in the clear. `kubectl proxy` adds its own.
  if (!user || route.server.startsWith("http:")) return base;
  const identity = { ...(await staticIdentity(user, files)), ...inUrl };
  if (!user.exec || identity.authorization || identity.cert) return { ...base, identity };
  const hasTerminal = showPluginErrors && isatty(0);
  return {
    ...base,
    call: pluginCall({ ...user.exec, dir: user.dir }, cluster, route, hasTerminal),
  };
}

function asMisconfigured(error: unknown): never {
  if (!(error instanceof Refused)) throw error;
  throw Object.assign(new Misconfigured(error.message), { cause: error.cause });
}

/** Stops waiting when the signal aborts. The work goes on, for whoever else is waiting for it. */
export function abortable<Value>(
  work: Promise<Value>,
  signal: AbortSignal,
  reason = () => signal.reason as Error,
): Promise<Value> {
  return new Promise((resolve, reject) => {
    const unlink = onAbort(signal, () => reject(reason()));
    void work.then(resolve, reject).finally(unlink);
  });
}
