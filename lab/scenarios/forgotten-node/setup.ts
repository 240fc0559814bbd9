import { startBackend } from "@/lab/backend";
import { prefix } from "@/lab/demo/shop";
import { loopback } from "@/lab/free-port";
import type { RecordedEvent } from "@/lib/core/events";
import { gatewayName } from "@/lib/kinds/gateway/gateway";
import { nodeKey } from "@/lib/kinds/node/node";
import type { Stage } from "../scenario";
import {
  checks,
  introduce,
  source,
  upstreamId,
  writeRoute,
  writeUpstream,
} from "../model-gateway/staging";
import { startModelGateway, type ModelGateway, type Policy } from "../model-gateway/model-gateway";
import { serveHttp } from "../model-gateway/serve-http";
import { Traffic } from "../model-gateway/traffic";

/** The ids of the upstream with the dead node and of the one that is deleted, and of their routes. */
export const orders = "lab-orders";
export const coupons = "lab-coupons";

export interface Setup {
  gateways: Record<"drops" | "leaks" | "reconciles", ModelGateway>;
  /** The dead node's `nodeKey`. */
  dead: string;
  traffic: Record<"naive" | "ours", Traffic>;
  runLog: RunLog;
  /** What has reached the node of the upstream that is deleted, since `countProbes`. */
  probes: Map<Prober, number>;
  /** Earlier probes were rightly sent, so the charts show them apart and no figure counts them. */
  countProbes: () => void;
  /** How far the run has come. A figure means nothing before its moment. */
  reached: Set<"resync" | "release">;
}

type Prober = Policy | "Watchglass";

/** Starts the nodes and the gateways, writes their config, and tells Watchglass of them. */
export async function setUp(stage: Stage): Promise<Setup> {
  const { world, watchglass, teardown } = stage;
  const { link } = world.gateway;
  const live = await teardown.keep(startBackend());
  const dead = await startBackend();
  await dead.kill();

  const traffic = (side: "naive" | "ours", title: string) =>
    stage.tally(side, title, { "200": "ok", "502": "bad" });
  const charts = {
    naive: traffic("naive", "Requests to the old gateway, a model of APISIX up to 3.6"),
    ours: traffic("ours", "Requests to the reconciling gateway"),
  };
  const { probes, countProbes, address: couponsNode } = await startCouponsNode(stage);

  const endpoint = `http://${loopback}:${link.port}`;
  const start = (policy: Policy) => teardown.keep(startModelGateway({ policy, endpoint, prefix }));
  const gateways = {
    drops: await start("drops-checkers"),
    leaks: await start("never-releases"),
    reconciles: await start("reconciles"),
  };

  const controls = Object.values(gateways).map(({ controlUrl }) => ({ control: controlUrl }));
  await introduce(controls, [orders, coupons], stage);

  async function write(id: string, name: string, addresses: string[]) {
    await writeUpstream(id, name, addresses, stage);
    await writeRoute(id, name, id, stage);
  }
  await write(orders, "Lab orders", [live.address, dead.address]);
  // APISIX up to 3.12 does not check an upstream with one node.
  await write(coupons, "Lab coupons", [couponsNode, live.address]);

  // A resync that an earlier fault left owing is over by then, and is not counted as this run's.
  await stage.until("Watchglass to see the lab's upstreams", () =>
    watchglass.state().upstreams.has(upstreamId(coupons)),
  );
  const node = { upstream: upstreamId(orders), address: dead.address };
  const runLog = new RunLog(source, node);
  teardown.add(watchglass.subscribe((events) => events.forEach((event) => runLog.see(event))));
  return {
    gateways,
    dead: nodeKey(node),
    traffic: {
      naive: new Traffic(gateways.drops, `/${orders}`, charts.naive),
      ours: new Traffic(gateways.reconciles, `/${orders}`, charts.ours),
    },
    runLog,
    probes,
    countProbes,
    reached: new Set(),
  };
}

/** A node that counts the probes that reach it, by who sent them. */
async function startCouponsNode({ tally, teardown }: Stage) {
  const chart = (side: "naive" | "ours", title: string) =>
    tally(side, title, { Earlier: "busy", "In the last step": "bad" });
  const charts = new Map([
    ["never-releases", chart("naive", "The leaky gateway's probes of Lab coupons")],
    ["reconciles", chart("ours", "The reconciling gateway's probes of Lab coupons")],
  ]);
  const models: Policy[] = ["drops-checkers", "never-releases", "reconciles"];
  const probes = new Map<Prober, number>();
  let isCounting = false;
  const { address } = await teardown.keep(
    serveHttp(({ url, headers }, response) => {
      response.end();
      if (url !== checks.active.http_path) return;
      const prober = models.find((policy) => policy === headers["user-agent"]) ?? "Watchglass";
      if (isCounting) probes.set(prober, (probes.get(prober) ?? 0) + 1);
      charts.get(prober)?.(isCounting ? "In the last step" : "Earlier");
    }),
  );
  return { probes, countProbes: () => void (isCounting = true), address };
}

/** What Watchglass has recorded of the run's watch and of its dead node. */
class RunLog {
  /** Resyncs of Watchglass's own watch that a compaction caused. */
  resyncs = 0;
  /** Times that Watchglass's own checker let go of its verdict that the dead node is unhealthy. */
  lapses = 0;
  /** The message of each "forgot a dead node" finding. */
  private readonly findings: string[] = [];

  constructor(
    private readonly watch: string,
    private readonly dead: { upstream: string; address: string },
  ) {}

  see(event: RecordedEvent): void {
    if (event.type === "watch.resynced") {
      if (event.watch === this.watch && event.cause === "compacted") this.resyncs++;
    } else if (event.type === "node.status") {
      if (nodeKey(event) === nodeKey(this.dead) && event.from === "unhealthy") this.lapses++;
    } else if (event.type === "finding.raised" && event.kind === "forgotten_state") {
      if (event.address === this.dead.address) this.findings.push(event.message);
    }
  }

  /** Whether a finding has named this gateway. */
  hasAccused({ controlUrl: url }: ModelGateway): boolean {
    return this.findings.some((message) => message.includes(gatewayName({ url })));
  }
}
