import type { State } from "@/lib/core/state";
import type { FindingSpec } from "@/lib/kinds/finding/finding";
import { cannotReach } from "@/lib/kinds/finding/health-findings";
import { gatewayName } from "@/lib/kinds/gateway/gateway";
import { nodeKey } from "@/lib/kinds/node/node";
import type { GatewayConfig } from "@/server/config/config";
import { ownerOf } from "@/server/probing/prober";
import type { SourceContext } from "@/server/sources/context";
import { syncFindings } from "@/server/sources/sync-findings";
import { failureReason, messageOf } from "@/server/util/errors";
import { pause } from "@/server/util/signals";
import type { ConfigLedger } from "./config-ledger";
import { ConfigTracker, type Ours, type Scrape } from "./config-tracker";
import { fetchMetrics, fetchReport, fetchVersion, isPluginOff, TIMEOUT_MS } from "./fetch-report";
import { GatewayAuditor, restsOnProbes, type Trouble } from "./gateway-auditor";
import { gatewayFindings } from "./gateway-findings";
import { GatewayInstance, type Answer } from "./gateway-instance";
import { readReport } from "./read-report";

/** A checker that has been reset may show it for only two seconds. */
const POLL_MS = 1000;
const VERSION_MS = 5 * 60_000;
const LONGEST_SCRAPE_MS = 30_000;
const HELD_UP = "Watchglass itself was held up";

/** `prefix` is `/` for a file, since a standalone gateway's checker names have none. */
interface Source {
  name: string;
  prefix: string;
  gateways: GatewayConfig[];
}
type Context = Pick<SourceContext, "reporter" | "state" | "observer" | "prober" | "signal">;

interface Polled {
  config: GatewayConfig;
  instance: GatewayInstance;
  auditor: GatewayAuditor;
  tracker: ConfigTracker;
  troubles: Trouble[];
  /** Its version, as each of its two ports last gave it. */
  told: { control?: string; metrics?: string };
}

/**
 * Polls a source's gateways until the signal aborts. A slow one holds up no other. `ledger` follows
 * the source's etcd, so a source that is a file has none.
 */
export async function runGateways(source: Source, context: Context, ledger?: ConfigLedger) {
  const { reporter, prober, signal } = context;
  const gateways = source.gateways.map((config): Polled => {
    const where = { source: source.name, url: config.control };
    return {
      config,
      instance: new GatewayInstance(where, reporter, (name) => prober.addressesOf(name)),
      auditor: new GatewayAuditor(gatewayName(where)),
      tracker: new ConfigTracker(config, ledger),
      troubles: [],
      told: {},
    };
  });
  let findings: FindingSpec[] = [];

  function publish({ config, instance, tracker, told }: Polled, ours: Ours): void {
    instance.identify(config.version ?? told.control ?? told.metrics);
    instance.compare(tracker.sync(ours, Date.now()));
  }

  function take(gateway: Polled, answer: Answer): void {
    const { instance, auditor, tracker } = gateway;
    const now = Date.now();
    const upstreams = prober.upstreamsOf(ownerOf(source.name));
    instance.hear(answer, now);
    for (const upstream of upstreams.filter(({ plan }) => plan.spec.discovery)) {
      const reported = gateways.flatMap((each) => each.instance.nodesOf(upstream.plan.id));
      const hasEmptied = gateways.some((each) => each.instance.hasEmptied(upstream.plan.id));
      upstream.discover([...new Set(reported)].sort(), hasEmptied);
    }
    const plans = upstreams.map(({ plan }) => plan);
    instance.judge(plans, auditor.frozen);

    const state = context.state();
    const ours = oursIn(state, source);
    tracker.reported(ours.isLive ? instance.signsOfOldConfig(plans, ours.invalid) : undefined, now);
    publish(gateway, ours);

    gateway.troubles = auditor.review(upstreams, instance.verdicts, now);
    // A gateway that reaches nodes which we cannot is right to use them.
    const isBlind = cannotReach(state.findings, source.name);
    const mayBeGone = (node: Trouble) => state.nodes.get(nodeKey(node))?.listed === "earlier";
    const troubles = gateways
      .flatMap((each) => each.troubles)
      .filter((trouble) => !(restsOnProbes(trouble) && (isBlind || mayBeGone(trouble))));
    const before = findings;
    findings = gatewayFindings(troubles, source);
    syncFindings(reporter, before, findings);
  }

  function pollControl(gateway: Polled): Promise<void> {
    const { config, told } = gateway;
    let askedAt = -Infinity;
    return repeat(
      POLL_MS,
      signal,
      () => askControl(config.control, source.prefix, context),
      (answer, at) => {
        take(gateway, answer);
        // One that comes back may have been upgraded.
        if (!("report" in answer)) askedAt = -Infinity;
        else if (config.version === undefined && at - askedAt > VERSION_MS) {
          askedAt = at;
          void fetchVersion(config.control, signal).then(
            (version) => (told.control = version),
            () => (told.control = undefined),
          );
        }
      },
    );
  }

  async function pollMetrics(gateway: Polled): Promise<void> {
    const { metrics: url, staleAfter } = gateway.config;
    if (url === undefined) return;
    // Metrics cost a busy gateway far more than its health report does.
    const everyMs = Math.min(Math.max(staleAfter / 3, POLL_MS), LONGEST_SCRAPE_MS);
    await untilLive(source, context);
    await repeat(
      everyMs,
      signal,
      () => askMetrics(url, Math.max(everyMs, TIMEOUT_MS), context),
      (scrape, at) => {
        const ours = oursIn(context.state(), source);
        if ("metrics" in scrape) gateway.told.metrics = scrape.metrics.version;
        gateway.tracker.scraped(scrape, ours, at);
        publish(gateway, ours);
      },
    );
  }

  for (const gateway of gateways) publish(gateway, oursIn(context.state(), source));
  await Promise.all(gateways.flatMap((gateway) => [pollControl(gateway), pollMetrics(gateway)]));
}

/** `take` is told when the asking began. */
async function repeat<Result>(
  everyMs: number,
  signal: AbortSignal,
  ask: () => Promise<Result>,
  take: (result: Result, at: number) => void,
): Promise<void> {
  for (;;) {
    const [started, at] = [performance.now(), Date.now()];
    const result = await ask();
    if (signal.aborted) return;
    take(result, at);
    await pause(Math.max(started + everyMs - performance.now(), 0), signal);
  }
}

/** A scrape before the first list would be wasted, and the next is seconds away. */
async function untilLive(source: Source, { state, signal }: Context): Promise<void> {
  while (!signal.aborted && !oursIn(state(), source).isLive) await pause(POLL_MS / 4, signal);
}

function oursIn({ watches, findings }: State, { name }: Source): Ours {
  const watch = watches.get(name);
  const invalid = [...findings.values()]
    .filter(({ kind, source }) => kind === "invalid_value" && source === name)
    .map(({ object = "" }) => object.slice(name.length + 1));
  const confirmedAt = Date.parse(watch?.confirmedAt ?? "") || 0;
  return {
    isLive: !watch || (watch.status === "live" && !watch.silentSince && !watch.lastKnown),
    invalid: new Set(invalid),
    vouchedAt: Math.max(confirmedAt, Date.now() - (watch?.silenceLimitMs ?? 0)),
  };
}

async function askControl(url: string, prefix: string, context: Context): Promise<Answer> {
  const lostBefore = context.observer.lostMs();
  try {
    context.signal.throwIfAborted();
    return { report: readReport(await fetchReport(url, context.signal), prefix) };
  } catch (error) {
    const why = reasonOf(error, lostBefore, context);
    return { status: why === HELD_UP ? "unknown" : "unreachable", error: why };
  }
}

async function askMetrics(url: string, timeoutMs: number, context: Context): Promise<Scrape> {
  const lostBefore = context.observer.lostMs();
  try {
    context.signal.throwIfAborted();
    return { metrics: await fetchMetrics(url, timeoutMs, context.signal) };
  } catch (error) {
    return { error: reasonOf(error, lostBefore, context), isOff: isPluginOff(error) };
  }
}

function reasonOf(error: unknown, lostBefore: number, { observer }: Context): string {
  const wasStalled = observer.lostMs() - lostBefore > TIMEOUT_MS / 2;
  if (observer.isOwnTrouble(error) || wasStalled || observer.isWaking()) return HELD_UP;
  // Node's own errors have a code, and a message that may hold text of the peer's choosing.
  const isNodes = error instanceof Error && "code" in error;
  return isNodes ? failureReason(error) : messageOf(error);
}
