import type { IncomingMessage, Server as HttpServer } from "node:http";
import { attach } from "engine.io";
import { Server } from "socket.io";
import { Adapter } from "socket.io-adapter";
import { z } from "zod";
import { digest, type RecordedEvent } from "@/lib/core/events";
import { toSnapshot } from "@/lib/core/state";
import { isoTime } from "@/lib/model/fields";
import { askedSchema } from "@/lib/protocol/page/asked";
import {
  HEARTBEAT_MS,
  SOCKET_PATH,
  type Batch,
  type BrowserMessages,
  type Heartbeat,
  type Interests,
  type ServerMessages,
} from "@/lib/protocol/socket";
import { groupBy } from "@/lib/util/group-by";
import type { Recorder } from "@/server/recorder/recorder";
import type { Membership } from "@/server/replicas/membership";
import { messageOf } from "@/server/util/errors";
import type { Logger } from "@/server/util/log";
import { every, onAbort } from "@/server/util/signals";
import type { AccessControl } from "../access/access-control";
import { callerOf } from "../access/caller";
import { LIMITS } from "../access/limits";
import { cardOf } from "../routes/card-routes";
import type { LabControls } from "../routes/lab-routes";
import { CardFeed } from "./card-feed";
import { compressOnce, DeflatingServer } from "./compress-once";
import { PageFeeds, type OpenPage } from "./page-feeds";
import { gather, limitBacklog } from "./pacing";
import { newSessionId } from "./session-id";

/** Further behind than this, a snapshot is cheaper than the events. */
export const MAX_RESUME_EVENTS = 10_000;
const MAX_INTERESTS = 200;
const SYNCED = "synced";

const resumePoint = z.object({ run: z.string(), seq: z.int().nonnegative() });
const seriesKind = z.enum(["node-latency", "cluster-latency", "watch-revision", "watch-changes"]);
const interests = z.object({
  watches: z.array(z.string()).max(MAX_INTERESTS).default([]),
  nodes: z.array(z.string()).max(MAX_INTERESTS).default([]),
  series: z
    .array(z.templateLiteral([seriesKind, ":", z.string()]))
    .max(MAX_INTERESTS)
    .default([]),
});

type Browser = Omit<OpenPage, "asked">;

export interface StreamOptions {
  recorder: Recorder;
  lab?: Pick<LabControls, "follow">;
  replica?: Pick<Membership, "id" | "caughtUp">;
  access: AccessControl;
  log: Logger;
  signal: AbortSignal;
}

/**
 * Sends each client a snapshot or what it missed, and then every batch. A card gets its part of
 * that, and a page only what it shows.
 */
export function attachStream(http: HttpServer, options: StreamOptions) {
  const { recorder, lab, replica, access, log, signal } = options;

  async function admit(request: IncomingMessage): Promise<void> {
    // Its pass may have been given, or taken back, through another replica a moment ago.
    await replica?.caughtUp();
    access.admit(request, { method: "GET", path: SOCKET_PATH });
    cardOf(request);
    const stale = recorder.staleGap();
    if (stale) throw new Error(stale.detail);
    if (engine.clientsCount >= LIMITS.sockets) {
      throw new Error(`${LIMITS.sockets} sockets are open, which is the limit`);
    }
  }

  // Each part is handed to socket.io, so that it runs on the versions that `compressOnce` needs.
  const engine: ReturnType<typeof attach> = attach(http, {
    path: access.config.server.basePath + SOCKET_PATH,
    maxHttpBufferSize: 256 * 1024,
    wsEngine: DeflatingServer,
    allowRequest: (request, answer) => {
      admit(request).then(
        () => answer(undefined, true),
        (error: unknown) => answer(messageOf(error), false),
      );
    },
  });
  const io = new Server<BrowserMessages, ServerMessages>({ adapter: Adapter }).bind(engine);
  compressOnce(io);
  if (replica) engine.generateId = () => newSessionId(replica.id);
  // Without a socket a page shows itself stale, and through a balancer it may find a better replica.
  recorder.onInterrupt(() => io.sockets.sockets.forEach((socket) => socket.conn.close()));
  // A client may take its time between the handshake and joining, and its pass may end meanwhile,
  // or this replica fall behind.
  io.use((socket, next) =>
    access.isOver(callerOf(socket.request)) || recorder.staleGap() ? socket.conn.close() : next(),
  );
  const browsers = new Set<Browser>();
  const cards = new Set<CardFeed>();
  const pages = new PageFeeds({
    ...{ recorder, log, signal },
    heartbeatOf: (page) => heartbeatOf(page, recorder),
  });

  function followLab({ socket }: Browser): void {
    const unfollow = lab?.follow((state) => socket.emit("lab", state));
    if (unfollow) socket.on("disconnect", unfollow);
  }

  function joinAsPage(socket: Browser["socket"]): void {
    const page: OpenPage = { socket, interests: interests.parse({}), asked: {}, pointsSince: 0 };
    function ask(message: unknown): void {
      const parsed = askedSchema.safeParse(message);
      if (parsed.success) page.asked = parsed.data;
      else socket.emit("refused", `ask: ${z.prettifyError(parsed.error)}`);
      pages.hurry(page);
    }
    onFollow(socket, (followed) => {
      page.interests = followed;
      page.pointsSince = 0;
      pages.hurry(page, { beat: true });
    });
    socket.on("ask", ask);
    ask(socket.handshake.auth.page);
    pages.add(page);
    followLab(page);
  }

  /** Call it in the same tick as the catch-up, so that no batch is missed and none comes twice. */
  function join(browser: Browser): void {
    const { socket } = browser;
    void socket.join(SYNCED);
    browsers.add(browser);
    socket.on("disconnect", () => browsers.delete(browser));
    sendHeartbeat(browser, recorder);
    followLab(browser);
  }

  // After a restart every browser comes back at once, and a snapshot may be megabytes.
  const joinWithSnapshot = gather((joining: Browser[]) => {
    const present = joining.filter(({ socket }) => socket.connected);
    if (present.length === 0) return;
    const state = recorder.current();
    // A stale state has a gap that no event ends, and the browser would hold it for good.
    if (recorder.staleGap()) {
      for (const { socket } of present) socket.conn.close();
      return;
    }
    io.to(idsOf(present)).emit("snapshot", toSnapshot(state));
    present.forEach(join);
  }, signal);

  io.on("connection", (socket) => {
    limitBacklog(socket, () => log.warn(`dropped a slow browser at ${socket.handshake.address}`));
    socket.on(
      "disconnect",
      access.whenOver(callerOf(socket.request), () => socket.disconnect(true)),
    );
    const card = cardOf(socket.request);
    if (card) {
      const feed = new CardFeed(socket, card, recorder);
      cards.add(feed);
      socket.on("disconnect", () => cards.delete(feed));
      onFollow(socket, ({ nodes }) => feed.follow(nodes));
      feed.beat();
      return;
    }
    if (socket.handshake.auth.page !== undefined) {
      joinAsPage(socket);
      return;
    }

    const browser = { socket, interests: interests.parse({}), pointsSince: 0 };
    onFollow(socket, (followed) => {
      browser.interests = followed;
      browser.pointsSince = 0;
      if (browsers.has(browser)) sendHeartbeat(browser, recorder);
    });
    const missed = missedBy(browser, recorder);
    if (missed) {
      socket.emit("batch", missed);
      join(browser);
    } else joinWithSnapshot(browser);
  });

  const unsubscribe = recorder.subscribe((events, after) => {
    pages.pass(events);
    if (browsers.size + cards.size === 0) return;
    const digested = digest(events);
    io.to(SYNCED).emit("batch", { after, events: digested });
    for (const feed of cards) feed.pass(digested);
    sendObjects(io, browsers, events);
  });
  every(HEARTBEAT_MS, signal, () => {
    if (recorder.staleGap()) return;
    for (const browser of browsers) sendHeartbeat(browser, recorder);
    for (const feed of cards) feed.beat();
    pages.beat();
  });
  onAbort(signal, () => {
    unsubscribe();
    engine.close();
  });
}

function idsOf(browsers: Browser[]): string[] {
  return browsers.map(({ socket }) => socket.id);
}

/** The events since a browser's resume point, unless it needs a snapshot. */
function missedBy({ socket }: Browser, recorder: Recorder): Batch | undefined {
  const state = recorder.committed();
  const resume = resumePoint.safeParse(socket.handshake.auth.resume).data;
  const missed = resume?.run === state.run.id ? state.seq - resume.seq : -1;
  if (!resume || missed < 0 || missed > MAX_RESUME_EVENTS) return undefined;
  const events = readMissed(recorder, resume.seq, missed);
  // Fewer come back when recording had stopped for some of that time.
  return events.length === missed ? { after: resume.seq, events: digest(events) } : undefined;
}

function readMissed(recorder: Recorder, after: number, limit: number): RecordedEvent[] {
  try {
    return recorder.history().read({ after, before: after + limit + 1, limit });
  } catch (error) {
    // The browser gets a snapshot instead.
    recorder.journal.noteReadFailure(error);
    return [];
  }
}

function onFollow(socket: Browser["socket"], listener: (followed: Interests) => void): void {
  socket.on("follow", (message) => {
    const parsed = interests.safeParse(message);
    if (parsed.success) listener(parsed.data);
    else socket.emit("refused", `follow: ${z.prettifyError(parsed.error)}`);
  });
}

/** Browsers that follow the same watches share one message. */
function sendObjects(
  io: Server<BrowserMessages, ServerMessages>,
  browsers: Iterable<Browser>,
  events: readonly RecordedEvent[],
): void {
  const changes = events.filter((event) => event.type === "object.changed");
  if (changes.length === 0) return;
  const alike = groupBy(browsers, ({ interests }) => JSON.stringify(interests.watches));
  for (const group of alike.values()) {
    const followed = changes.filter(({ watch }) => group[0].interests.watches.includes(watch));
    if (followed.length > 0) io.to(idsOf(group)).emit("objects", followed);
  }
}

function sendHeartbeat(browser: Browser, recorder: Recorder): void {
  browser.socket.emit("heartbeat", heartbeatOf(browser, recorder));
}

/** The next heartbeat for a browser, which must be sent: its points are not given again. */
function heartbeatOf(browser: Browser, recorder: Recorder): Heartbeat {
  const state = recorder.committed();
  const { sightings } = recorder;
  const now = recorder.clock.now();
  const heartbeat = {
    at: isoTime(now),
    seq: state.seq,
    ...sightings.freshness(state, browser.interests.nodes),
    series: browser.interests.series.map((id) => ({
      id,
      points: sightings.rollups.points(id, browser.pointsSince, now),
    })),
  };
  browser.pointsSince = now;
  return heartbeat;
}
