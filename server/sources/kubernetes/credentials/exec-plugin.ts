import type { Identity } from "./identity";
import { runPlugin, type Issued, type PluginCall, type PluginOptions } from "./run-plugin";

const MIN_PAUSE_MS = 1000;
const MAX_PAUSE_MS = 10_000;
/** Runs that are further apart than this are not retries. */
const CALM_MS = 60_000;
const RENEW_EARLY_MS = 30_000;

/** Keeps an exec plugin's identity current, with one run at a time and a pause between runs. */
export class ExecPlugin {
  private readonly stopped = new AbortController();
  private held: (Issued & { renewAt: number }) | undefined;
  private lastRun: Promise<Identity> | undefined;
  /** Monotonic. Infinity while a run is under way. */
  private restsUntil = 0;
  private pauseMs = MIN_PAUSE_MS;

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
    this.lastRun = this.run().finally(() => (this.restsUntil = performance.now() + this.pauseMs));
    return this.lastRun;
  }

  private async run(): Promise<Identity> {
    const issued = await runPlugin(this.call, { ...this.options, signal: this.stopped.signal });
    const early = Math.min(RENEW_EARLY_MS, (issued.expiresAt - Date.now()) / 2);
    this.held = { ...issued, renewAt: issued.expiresAt - early };
    return issued.identity;
  }
}
