import { notifyManager, type QueryClient } from "@tanstack/react-query";
import type { StreamEvent } from "@/lib/core/events";
import { freshen, reduce } from "@/lib/core/reduce";
import { emptyState, fromSnapshot, type Snapshot, type State } from "@/lib/core/state";
import { applyChange, type PageUpdate } from "@/lib/protocol/page/page";
import type { Answers } from "@/lib/protocol/page/questions";
import { mergePoints } from "@/lib/protocol/series";
import {
  HEARTBEAT_MS,
  type Batch,
  type Heartbeat,
  type Interests,
  type Point,
  type ResumePoint,
} from "@/lib/protocol/socket";
import { askSignedIn } from "../ask-signed-in";
import type { Asks } from "./asks";
import { PacedEvents, ServerClock, type LocalClocks, type StreamSocket } from "./connection";
import { FetchedLists } from "./fetched-lists";
import { queryKeys } from "./query-cache";

/** With no fresh heartbeat for this long, the link is dead, however open the socket looks. */
const SILENCE_LIMIT_MS = 4 * HEARTBEAT_MS;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 3000;
const HANDSHAKE_LIMIT_MS = 5000;
/** Long enough for a large snapshot on a slow line. */
const SNAPSHOT_LIMIT_MS = 30_000;
const MOST_FOLLOWED = 200;

/** The browser's link to the server. Times are the server's, in epoch ms. */
export type Link = {
  error?: string;
  /** The link is down because the server, or a proxy before it, no longer lets this browser in. */
  signedOut?: boolean;
} & ({ status: "connecting" } | { status: "live" | "reconnecting"; now: number; heardAt: number });

const systemClocks: LocalClocks = { monotonic: () => performance.now(), wall: () => Date.now() };

type Timer = ReturnType<typeof setTimeout>;

/** Folds the server's stream into the query cache, and says truthfully how fresh that is. */
export class StreamClient {
  private readonly clock: ServerClock;
  private readonly lists: FetchedLists;
  private readonly interests = new Set<Partial<Interests>>();
  private readonly arrived = new PacedEvents((events) => this.fold(events));
  private asks: Asks | undefined;
  private resumable = false;
  private live = false;
  /** Whether the present connection has brought a heartbeat. */
  private heard = false;
  private signedOut = false;
  private asking: AbortController | undefined;
  private heardAt: number | undefined;
  private error: string | undefined;
  private failures = 0;
  /** The next attempt to connect, or the end of our patience with this one. */
  private attemptTimer: Timer | undefined;
  private tickTimer: Timer | undefined;

  constructor(
    private readonly socket: StreamSocket,
    private readonly queries: QueryClient,
    clocks = systemClocks,
    private readonly ask = askSignedIn,
  ) {
    this.clock = new ServerClock(clocks);
    this.lists = new FetchedLists(queries);
  }

  /** With `asks` it is a page, which is sent what it shows. Without, it holds a whole state. */
  start(signal: AbortSignal, asks?: Asks): void {
    const { socket } = this;
    this.asks = asks;
    socket.auth = (send) => send({ resume: this.resumePoint(), page: asks?.current() });
    socket.on("connect", () => this.onConnect());
    socket.on("connect_error", (error) => this.retry(error.message));
    socket.on("disconnect", (reason) => {
      // A proxy's grant ends so every few minutes. The last heartbeat holds while we come back.
      if (reason === "io server disconnect" && this.heard) this.connect();
      else if (reason !== "io client disconnect") this.retry(reason);
    });
    socket.on("snapshot", (snapshot) => this.onSnapshot(snapshot));
    socket.on("batch", (batch) => this.onBatch(batch));
    socket.on("page", (update) => this.onPage(update));
    socket.on("heartbeat", (heartbeat) => this.onHeartbeat(heartbeat));
    socket.on("objects", (changes) => this.lists.addChanges(changes));
    socket.on("lab", (lab) => this.queries.setQueryData(queryKeys.lab, lab));
    socket.on("refused", (reason) => console.error(`The server refused a message: ${reason}`));

    const unsubscribe = asks?.subscribe(() => this.sendAsked());

    signal.addEventListener("abort", () => {
      unsubscribe?.();
      clearTimeout(this.attemptTimer);
      clearTimeout(this.tickTimer);
      this.arrived.stop();
      this.stopAsking();
      socket.off().disconnect();
    });
    this.connect();
  }

  /** Declares something that is on screen, until the returned function is called. */
  follow(interest: Partial<Interests>): () => void {
    this.interests.add(interest);
    this.sendInterests();
    return () => {
      this.interests.delete(interest);
      this.sendInterests();
    };
  }

  private get state(): State | undefined {
    return this.queries.getQueryData<State>(queryKeys.state);
  }

  private resumePoint(): ResumePoint | undefined {
    this.arrived.flush();
    const { state } = this;
    return state && this.resumable ? { run: state.run.id, seq: state.seq } : undefined;
  }

  private connect(): void {
    this.heard = false;
    this.after(HANDSHAKE_LIMIT_MS, () => this.retry("no answer"));
    this.socket.connect();
  }

  private onConnect(): void {
    this.after(SNAPSHOT_LIMIT_MS, () => this.retry("no data"));
    this.clock.distrust();
    this.sendInterests();
    // It may have changed since the handshake.
    this.sendAsked();
  }

  private retry(error: string): void {
    this.socket.disconnect();
    this.live = this.heard = false;
    this.error = error;
    const delay = Math.min(FIRST_RETRY_MS * 2 ** this.failures++, LONGEST_RETRY_MS);
    this.after(delay * (0.5 + Math.random() / 2), () => this.connect());
    this.publishLink();
    if (!this.asking) void this.askWhy();
  }

  private async askWhy(): Promise<void> {
    const { signal } = (this.asking = new AbortController());
    const signIn = await this.ask(signal);
    if (signal.aborted) return;
    this.asking = undefined;
    if (signIn !== "unknown") this.signedOut = signIn === "signed out";
    this.publishLink();
  }

  private stopAsking(): void {
    this.asking?.abort();
    this.asking = undefined;
  }

  private startOver(): void {
    this.resumable = false;
    this.retry("events were missed");
  }

  private after(delay: number, action: () => void): void {
    clearTimeout(this.attemptTimer);
    this.attemptTimer = setTimeout(action, delay);
  }

  private onSnapshot(snapshot: Snapshot): void {
    this.arrived.flush();
    this.resumable = true;
    this.queries.setQueryData(queryKeys.state, fromSnapshot(snapshot));
  }

  private onPage({ whole, change, fresh, answers, events }: PageUpdate): void {
    const before = (whole ? undefined : this.state) ?? emptyState;
    const state = freshen(applyChange(before, change), change.at, fresh);
    notifyManager.batch(() => {
      this.queries.setQueryData(queryKeys.state, state);
      this.queries.setQueryData<Answers>(queryKeys.answers, (held) => {
        const all = Object.entries({ ...(!whole && held), ...answers });
        return Object.fromEntries(all.filter(([, answered]) => answered));
      });
      this.lists.addEvents(events);
    });
  }

  private onBatch({ after, events }: Batch): void {
    if ((this.arrived.lastSeq ?? this.state?.seq) === after) this.arrived.add(events);
    else this.startOver();
  }

  private fold(events: readonly StreamEvent[]): void {
    notifyManager.batch(() => {
      this.queries.setQueryData<State>(queryKeys.state, (state) => state && reduce(state, events));
      this.lists.addEvents(events);
    });
  }

  private onHeartbeat(heartbeat: Heartbeat): void {
    this.arrived.flush();
    const { state } = this;
    // A heartbeat vouches only for the state at its own seq.
    if (state?.seq !== heartbeat.seq) {
      this.startOver();
      return;
    }
    const at = Date.parse(heartbeat.at);
    clearTimeout(this.attemptTimer);
    this.clock.hear(at);
    this.heardAt = at;
    this.stopAsking();

    notifyManager.batch(() => {
      this.queries.setQueryData(queryKeys.state, freshen(state, heartbeat.at, heartbeat));
      this.queries.setQueryData(queryKeys.seen, heartbeat.nodes);
      for (const { id, points } of heartbeat.series) {
        this.queries.setQueryData<Point[]>(queryKeys.series(id), (held = []) =>
          mergePoints(held, points, at),
        );
      }
      if (this.heard) this.lists.refetchIncomplete();
      else this.lists.refetchAll();
      this.live = this.heard = true;
      this.signedOut = false;
      this.failures = 0;
      this.error = undefined;
      this.tick();
    });
  }

  private tick(): void {
    const silence = this.clock.now() - (this.heardAt ?? 0);
    if (this.live && silence > SILENCE_LIMIT_MS) this.retry("no heartbeat");
    else this.publishLink();
  }

  private publishLink(): void {
    const { heardAt, error, signedOut } = this;
    const status = this.live ? "live" : "reconnecting";
    const link: Link =
      heardAt === undefined
        ? { status: "connecting", error, signedOut }
        : { status, now: this.clock.now(), heardAt, error, signedOut };
    this.queries.setQueryData(queryKeys.link, link);

    // While heartbeats come they move the clock, and this timer is always put off.
    clearTimeout(this.tickTimer);
    this.tickTimer = setTimeout(() => this.tick(), HEARTBEAT_MS * (this.live ? 1.1 : 1));
  }

  private sendAsked(): void {
    if (this.asks && this.socket.connected) this.socket.emit("ask", this.asks.current());
  }

  private sendInterests(): void {
    if (!this.socket.connected) return;
    const all = <Id>(pick: (interest: Partial<Interests>) => Id[] | undefined) =>
      [...new Set([...this.interests].flatMap((each) => pick(each) ?? []))].slice(0, MOST_FOLLOWED);
    this.socket.emit("follow", {
      watches: all((interest) => interest.watches),
      nodes: all((interest) => interest.nodes),
      series: all((interest) => interest.series),
    });
  }
}
