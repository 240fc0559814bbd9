import { once } from "node:events";
import { createServer } from "node:http";
import { freePort, loopback } from "@/lab/free-port";
import type { RecordedEvent } from "@/lib/core/events";
import type { Snapshot } from "@/lib/core/state";
import { isoTime } from "@/lib/model/fields";
import type { EventsPage } from "@/lib/protocol/answers";
import { formatDuration } from "@/lib/util/format";
import { pause } from "@/server/util/signals";
import { playFromStart, startBrowser } from "../browser/open-tab";
import type { BenchContext } from "../harness/benchmark";
import { mib } from "../harness/figures";
import { startBackend } from "../harness/start-backend";
import { startLastRelease, startServer, type BenchServer } from "../harness/start-server";
import { serveHistory } from "../history/serve-history";
import { followStarts, ON_TIME, ON_TIME_SHARE, percent } from "./punctuality";
import { runNodes } from "./run-nodes";

const LOAD = { nodes: 10_000, interval: 5 };
const READERS = 5;
const PAST_EVENTS = 100_000;
/** What a trial may take beyond the one at rest: results come in batches, and events are committed in them. */
const SLACK_MS = 500;

/** Starts to read the past. It gives what stops it, which says what was read. */
type Reading = (server: BenchServer, context: BenchContext) => Promise<() => Promise<string>>;

/** How soon a node that stops answering is marked down, at rest and while the past is being read. */
export async function hungNode(context: BenchContext): Promise<void> {
  const { quick, signal, report } = context;
  const backend = await startBackend(context);
  const patienceMs = quick ? 15_000 : 30_000;
  const told = (ms: number) =>
    ms < Infinity ? formatDuration(ms) : `not in ${patienceMs / 1000} s`;

  async function trials(start: typeof startServer, read: Reading) {
    const [first, second] = [await startVictim("a", context), await startVictim("b", context)];
    const others = [first.upstream, second.upstream];
    const { server } = await runNodes({ ...LOAD, others, start }, backend, context);
    const { seq } = await server.get<Snapshot>("state");
    const { peakRssBytes } = await server.read();

    async function timeToDown(victim: typeof first): Promise<number> {
      const hungAt = await victim.hang();
      const isIt = (event: RecordedEvent) =>
        event.type === "node.status" &&
        event.address === victim.address &&
        event.to === "unhealthy";
      while (Date.now() - hungAt < patienceMs) {
        await pause(500, signal);
        const { events } = await server.get<EventsPage>(`events?after=${seq}&type=node.status`);
        const down = events.find(isIt);
        if (down) return Date.parse(down.at) - hungAt;
      }
      return Infinity;
    }

    const atRestMs = await timeToDown(first);
    const stopReading = await read(server, context);
    const shareOnTime = await followStarts(server, "node");
    await pause(1000, signal);
    const underLoadMs = await timeToDown(second);
    const share = await shareOnTime();
    const during = await stopReading();
    await server.stop();
    const measured = `${told(atRestMs)} at rest; ${told(underLoadMs)} during ${during}`;
    return { atRestMs, underLoadMs, share, peakRssBytes, measured };
  }

  async function judge(start: typeof startServer, read: Reading): Promise<void> {
    const ours = await trials(start, read);
    report({
      what: "A hung node among 10,000 is marked down",
      measured: ours.measured,
      target: {
        text: "as fast as at rest",
        isMet: ours.underLoadMs < Infinity && ours.underLoadMs <= ours.atRestMs + SLACK_MS,
      },
    });
    report({
      what: "  Probes meanwhile",
      measured: `${percent(ours.share)} on time`,
      target: { text: ON_TIME, isMet: ours.share >= ON_TIME_SHARE },
    });
    report({ what: "  Most resident memory before that", measured: mib(ours.peakRssBytes) });
  }

  await judge(startServer, loopOnState);
  await judge(async (config) => (await serveHistory(PAST_EVENTS, context, config)).server, replay);
  const released = await trials(startLastRelease, loopOnState);
  report({
    what: "The last release",
    measured: `${released.measured}; ${percent(released.share)} on time`,
  });
}

/** A node with APISIX's default check: every second, and down after three timeouts of a second. */
async function startVictim(id: string, { teardown, signal }: BenchContext) {
  let isHung = false;
  const server = createServer((_request, response) => isHung || response.end());
  const port = await freePort();
  await once(server.listen(port, loopback), "listening");
  teardown.add(() => server.close().closeAllConnections());
  const address = `${loopback}:${port}`;
  return {
    address,
    upstream: { id, nodes: { [address]: 1 }, checks: { active: {} } },
    /** Just after an answer, which is the worst moment and the same in each trial. */
    async hang(): Promise<number> {
      await once(server, "request", { signal });
      isHung = true;
      return Date.now();
    },
  };
}

/** Each asks for the whole state at one recent moment after another, without a pause. */
const loopOnState: Reading = ({ url }) => {
  let isReading = true;
  let answers = 0;
  async function read(): Promise<void> {
    while (isReading) {
      const at = isoTime(Date.now() - 1000 - (answers % 20) * 250);
      const response = await fetch(`${url}/api/v1/state?at=${at}`);
      if (!response.ok) throw new Error(`state?at= got ${response.status}`);
      await response.body?.pipeTo(new WritableStream());
      answers += 1;
    }
  }
  const reading = Promise.allSettled(Array.from({ length: READERS }, read));
  return Promise.resolve(async () => {
    isReading = false;
    const failed = (await reading).find((reader) => reader.status === "rejected");
    if (failed) throw failed.reason;
    return `${answers} answers to ${READERS} readers`;
  });
};

/** A tab plays the Overview at 60×, from the start of a past that has 10,000 nodes too. */
const replay: Reading = async (server, context) => {
  const page = await (await startBrowser(context)).newPage();
  let frames = 0;
  page.on("response", (response) => {
    if (response.url().includes("/api/v1/page?") && response.ok()) frames += 1;
  });
  await playFromStart(page, server);
  return async () => {
    await page.close();
    return `${frames} frames of a replay at 60×`;
  };
};
