import { isDeepStrictEqual } from "node:util";
import type { SiteReport } from "@/lib/kinds/site/site";
import type { SiteConfig } from "@/server/config/config";
import type { Reporter } from "@/server/recorder/reporter";
import type { Clocks } from "@/server/util/clock";
import { Pool } from "../pool";
import type { Limits } from "../protocol";

interface Options {
  reporter: Reporter;
  clocks: Clocks;
  signal: AbortSignal;
  /** Those that an earlier run left. */
  remembered: Iterable<string>;
}

/** The pool of each site, which its agents join, and what is told of it. */
export class Sites {
  /** One that has left the config stays, since its nodes leave it only afterwards. */
  private readonly pools = new Map<string, Pool>();
  private tokens = new Map<string, string>();
  private readonly told = new Map<string, SiteReport | undefined>();
  private areElsewhere = false;

  constructor(private readonly options: Options) {
    for (const name of options.remembered) this.told.set(name, undefined);
  }

  get takesAgents(): boolean {
    return !this.options.signal.aborted && !this.areElsewhere;
  }

  /** Agents that belong with another replica are sent away, and are passed on when they dial again. */
  noteAgents({ areElsewhere }: { areElsewhere: boolean }): void {
    if (areElsewhere === this.areElsewhere) return;
    this.areElsewhere = areElsewhere;
    for (const [name, pool] of this.pools) {
      if (areElsewhere) pool.dropAll();
      this.report(name);
    }
  }

  tokenOf(name: string): string | undefined {
    return this.tokens.get(name);
  }

  poolOf(name: string): Pool {
    const { clocks, signal } = this.options;
    const pool =
      this.pools.get(name) ?? new Pool({ clocks, signal, onChange: () => this.report(name) });
    this.pools.set(name, pool);
    return pool;
  }

  /** The agents of a site that is gone, or has a new token, are sent away at once. */
  configure(sites: readonly SiteConfig[], limits: Limits): void {
    const before = this.tokens;
    this.tokens = new Map(sites.map(({ name, token }) => [name, token]));
    for (const [name, token] of before) {
      if (token !== this.tokens.get(name)) this.poolOf(name).dropAll();
    }
    for (const name of this.told.keys()) {
      if (this.tokens.has(name)) continue;
      this.told.delete(name);
      this.options.reporter.emit({ type: "site.removed", name });
    }
    for (const name of this.tokens.keys()) {
      this.poolOf(name).limit(limits);
      this.report(name);
    }
  }

  private report(name: string): void {
    if (!this.tokens.has(name)) return;
    const { runners, isUnobserved } = this.poolOf(name);
    const report: SiteReport = {
      name,
      status: runners.length > 0 ? "observed" : isUnobserved ? "unobserved" : "awaited",
      agents: runners.map((runner) => runner.name).sort(),
      stretch: runners.find(({ stretch }) => stretch)?.stretch,
      ...(this.areElsewhere && { elsewhere: true }),
    };
    if (isDeepStrictEqual(report, this.told.get(name))) return;
    this.told.set(name, report);
    this.options.reporter.emit({ type: "site.status", ...report });
  }
}
