import { startBackend, type Backend } from "@/lab/backend";
import { prefix } from "@/lab/demo/shop";
import { startFaultProxy, type FaultProxy } from "@/lab/fault-proxy";
import { loopback } from "@/lab/free-port";
import type { ConfigSync } from "@/lib/kinds/gateway/config-sync";
import { gatewayId } from "@/lib/kinds/gateway/gateway";
import { pause } from "@/server/util/signals";
import { startModelGateway, type ModelGateway } from "../model-gateway/model-gateway";
import { checks, introduce, source, writeRoute, writeUpstream } from "../model-gateway/staging";
import { Traffic } from "../model-gateway/traffic";
import type { Stage } from "../scenario";

/** The ids of the route, and of the upstreams that it moves from and to. */
export const checkout = "lab-checkout";
export const blue = "lab-blue";
export const green = "lab-green";

const STALE_AFTER = "6s";
const ROUND_MS = 250;

export interface Setup {
  gateways: Record<"cutOff" | "connected", ModelGateway>;
  /** The cut-off gateway's own way to etcd. */
  link: FaultProxy;
  blueNodes: Backend[];
  traffic: Record<"cutOff" | "connected", Traffic>;
  /** Rounds of the usual checks since the route moved. */
  rounds: { all: number; failed: number };
  movedAt?: number;
  /** When Watchglass first called each gateway stale, and what it then said of it. */
  accused: Map<ModelGateway, { at: number; sync: ConfigSync }>;
  /** Runs the usual checks and charts Watchglass's word, until the run ends. */
  observe: () => Promise<void>;
}

export async function setUp(stage: Stage): Promise<Setup> {
  const { world, watchglass, teardown, tally, signal } = stage;
  const twoNodes = () => Promise.all([1, 2].map(() => teardown.keep(startBackend())));
  const [blueNodes, greenNodes] = [await twoNodes(), await twoNodes()];
  const link = await teardown.keep(startFaultProxy(world.gateway.link.port));
  function start(name: string, { port }: FaultProxy) {
    const endpoint = `http://${loopback}:${port}`;
    return teardown.keep(startModelGateway({ policy: "reconciles", name, endpoint, prefix }));
  }
  const gateways = {
    cutOff: await start("cut-off gateway", link),
    connected: await start("connected gateway", world.gateway.link),
  };
  const all = Object.values(gateways);
  await introduce(
    all.map(({ controlUrl, metricsUrl }) => ({
      control: controlUrl,
      metrics: metricsUrl,
      staleAfter: STALE_AFTER,
    })),
    [checkout, blue, green],
    stage,
  );
  const addresses = (nodes: Backend[]) => nodes.map(({ address }) => address);
  await writeUpstream(blue, "Lab blue", addresses(blueNodes), stage);
  await writeUpstream(green, "Lab green", addresses(greenNodes), stage);
  await writeRoute(checkout, "Lab checkout", blue, stage);

  const client = (gateway: ModelGateway) =>
    new Traffic(
      gateway,
      `/${checkout}`,
      tally(undefined, `Requests to the ${gateway.name}`, { "200": "ok", "502": "bad" }),
    );
  const traffic = { cutOff: client(gateways.cutOff), connected: client(gateways.connected) };
  const usual = tally("naive", "Rounds of the usual checks", { Passed: "ok", Failed: "bad" });
  const ours = tally("ours", "What Watchglass says of the cut-off gateway", {
    "In sync": "ok",
    Behind: "warn",
    Stale: "bad",
  });

  async function observe(): Promise<void> {
    while (!signal.aborted) {
      const hasMoved = setup.movedAt !== undefined;
      const nodes = addresses(hasMoved ? greenNodes : [...blueNodes, ...greenNodes]);
      const passed = await allAnswer([
        ...all.map(({ controlUrl }) => `${controlUrl}/v1/healthcheck`),
        ...nodes.map((address) => `http://${address}${checks.active.http_path}`),
      ]);
      usual(passed ? "Passed" : "Failed");
      setup.rounds.all += Number(hasMoved);
      setup.rounds.failed += Number(hasMoved && !passed);
      const status = syncOf(gateways.cutOff, stage)?.status;
      if (status === "current") ours("In sync");
      else if (status === "behind") ours("Behind");
      else if (status === "stale") ours("Stale");
      await pause(ROUND_MS, signal);
    }
  }

  const rounds = { all: 0, failed: 0 };
  const setup: Setup = { gateways, link, blueNodes, traffic, rounds, accused: new Map(), observe };
  teardown.add(
    watchglass.subscribe((events) => {
      for (const event of events) {
        if (event.type !== "gateway.config" || event.status !== "stale") continue;
        const gateway = all.find((each) => idOf(each) === event.gateway);
        if (!gateway || setup.accused.has(gateway)) continue;
        setup.accused.set(gateway, { at: Date.parse(event.at), sync: event });
      }
    }),
  );
  return setup;
}

export function syncOf(gateway: ModelGateway, { watchglass }: Stage): ConfigSync | undefined {
  return watchglass.state().gateways.get(idOf(gateway))?.config;
}

function idOf({ controlUrl: url }: ModelGateway): string {
  return gatewayId({ source, url });
}

function allAnswer(urls: string[]): Promise<boolean> {
  const answers = urls.map(async (url) => {
    const response = await fetch(url, { signal: AbortSignal.timeout(5000) });
    await response.arrayBuffer();
    return response.ok;
  });
  return Promise.all(answers).then(
    (each) => each.every(Boolean),
    () => false,
  );
}
