import type { FindingSpec } from "@/lib/kinds/finding/finding";
import { cannotReach } from "@/lib/kinds/finding/health-findings";
import { gatewayName } from "@/lib/kinds/gateway/gateway";
import type { EtcdConfig } from "@/server/config/config";
import { GatewayAuditor, restsOnProbes, type Trouble } from "./gateway-auditor";
import { gatewayFindings } from "./gateway-findings";
import { syncFindings } from "@/server/sources/sync-findings";
import { failureReason, messageOf } from "@/server/util/errors";
import { pause } from "@/server/util/signals";
import type { SourceContext } from "@/server/sources/context";
import { ownerOf } from "@/server/probing/prober";
import { fetchReport, fetchVersion, TIMEOUT_MS } from "./fetch-report";
import { GatewayInstance, type Answer } from "./gateway-instance";
import { readReport } from "./read-report";

/** A checker that has been reset may show it for only two seconds. */
const POLL_MS = 1000;
const VERSION_MS = 5 * 60_000;

type Source = Pick<EtcdConfig, "name" | "prefix" | "gateways">;
type Context = Pick<SourceContext, "reporter" | "state" | "observer" | "prober" | "signal">;

/** Polls a source's gateways until the signal aborts. A slow one holds up no other. */
export async function runGateways(source: Source, context: Context): Promise<void> {
  const { reporter, prober, signal } = context;
  const gateways = source.gateways.map(({ control: url, version }) => ({
    url,
    version,
    /** When it was last asked for its version. */
    askedAt: -Infinity,
    told: version,
    instance: new GatewayInstance({ source: source.name, url }, reporter, (name) =>
      prober.addressesOf(name),
    ),
    auditor: new GatewayAuditor(gatewayName({ url })),
    troubles: [] as Trouble[],
  }));
  let findings: FindingSpec[] = [];

  function take(gateway: (typeof gateways)[number], answer: Answer): void {
    const now = Date.now();
    const upstreams = prober.upstreamsOf(ownerOf(source.name));
    gateway.instance.hear(answer, now);
    gateway.instance.identify(gateway.told);
    for (const upstream of upstreams.filter(({ plan }) => plan.spec.discovery)) {
      const reported = gateways.flatMap(({ instance }) => instance.nodesOf(upstream.plan.id));
      const hasEmptied = gateways.some(({ instance }) => instance.hasEmptied(upstream.plan.id));
      upstream.discover([...new Set(reported)].sort(), hasEmptied);
    }
    gateway.instance.judge(upstreams.map(({ plan }) => plan));

    gateway.troubles = gateway.auditor.review(upstreams, gateway.instance.verdicts, now);
    // A gateway that reaches nodes which we cannot is right to use them.
    const isBlind = cannotReach(context.state().findings, source.name);
    const troubles = gateways
      .flatMap((each) => each.troubles)
      .filter((trouble) => !(isBlind && restsOnProbes(trouble)));
    const before = findings;
    findings = gatewayFindings(troubles, source);
    syncFindings(reporter, before, findings);
  }

  await Promise.all(
    gateways.map(async (gateway) => {
      gateway.instance.identify(gateway.told);
      for (;;) {
        const started = performance.now();
        const answer = await ask(gateway.url, source.prefix, context);
        if (signal.aborted) return;
        take(gateway, answer);
        // One that comes back may have been upgraded.
        if (!("report" in answer)) gateway.askedAt = -Infinity;
        else if (gateway.version === undefined && started - gateway.askedAt > VERSION_MS) {
          gateway.askedAt = started;
          void fetchVersion(gateway.url, signal).then(
            (version) => (gateway.told = version),
            () => (gateway.told = undefined),
          );
        }
        await pause(Math.max(started + POLL_MS - performance.now(), 0), signal);
      }
    }),
  );
}

async function ask(url: string, prefix: string, { observer, signal }: Context): Promise<Answer> {
  const lostBefore = observer.lostMs();
  try {
    signal.throwIfAborted();
    return { report: readReport(await fetchReport(url, signal), prefix) };
  } catch (error) {
    const wasStalled = observer.lostMs() - lostBefore > TIMEOUT_MS / 2;
    if (observer.isOwnTrouble(error) || wasStalled || observer.isWaking()) {
      return { status: "unknown", error: "Watchglass itself was held up" };
    }
    // Node's own errors have a code, and a message that may hold text of the peer's choosing.
    const isNodes = error instanceof Error && "code" in error;
    return { status: "unreachable", error: isNodes ? failureReason(error) : messageOf(error) };
  }
}
