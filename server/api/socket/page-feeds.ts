import { setTimeout as sleep } from "node:timers/promises";
import type { Socket } from "socket.io";
import { healthEvents } from "@/lib/core/describe";
import { digest, type RecordedEvent, type StreamEvent } from "@/lib/core/events";
import { freshen } from "@/lib/core/reduce";
import { emptyState, kindOf, type State } from "@/lib/core/state";
import { isoTime } from "@/lib/model/fields";
import type { Asked } from "@/lib/protocol/page/asked";
import { changeBetween, pageStateOf, type PageState } from "@/lib/protocol/page/page";
import { answer, questionsOf, type Question } from "@/lib/protocol/page/questions";
import type { BrowserMessages, Heartbeat, Interests, ServerMessages } from "@/lib/protocol/socket";
import type { Steps } from "@/lib/util/steps";
import type { Recorder } from "@/server/recorder/recorder";
import { messageOf } from "@/server/util/errors";
import type { Logger } from "@/server/util/log";
import { runGently } from "@/server/util/steps";

/** Batches may come dozens of times a second. Each would be a render that nobody can read. */
const PACE_MS = 200;
/** Keeping pages current gets at most a fifth of the time. */
const REST_FACTOR = 4;
/** The length of a page's longest feed. */
const MOST_NODE_EVENTS = 100;

export interface OpenPage {
  socket: Socket<BrowserMessages, ServerMessages>;
  interests: Interests;
  asked: Asked;
  /** Series points from before this time have been sent. */
  pointsSince: number;
}

/** What a page has been sent. */
interface Held {
  state?: PageState;
  /** As JSON. */
  answers: Map<Question, string>;
  /** It is sent an update in the next round, however recent the last was. */
  isWaiting: boolean;
  isOwedBeat: boolean;
}

/** The committed state at one moment, and what has been worked out from it for the pages so far. */
interface Round {
  state: State;
  answers: Map<string, { answered: unknown; json: string }>;
}

interface Options {
  recorder: Recorder;
  heartbeatOf: (page: OpenPage) => Heartbeat;
  log: Logger;
  signal: AbortSignal;
}

/**
 * Keeps pages current, in rounds. A round answers from one committed state, and lets other work in
 * meanwhile. A heartbeat is taken with that state and sent after it, so it vouches for nothing newer.
 */
export class PageFeeds {
  private readonly pages = new Map<OpenPage, Held>();
  private events: RecordedEvent[] = [];
  private round: Round | undefined;
  private isRunning = false;
  private resting: AbortController | undefined;

  constructor(private readonly options: Options) {}

  add(page: OpenPage): void {
    this.pages.set(page, { answers: new Map(), isWaiting: true, isOwedBeat: true });
    page.socket.on("disconnect", () => {
      this.pages.delete(page);
      if (this.pages.size === 0) [this.events, this.round] = [[], undefined];
    });
    this.hurry(page);
  }

  /** Someone is waiting for what the page has just asked or followed. */
  hurry(page: OpenPage, { beat = false } = {}): void {
    const held = this.pages.get(page);
    if (!held) return;
    held.isWaiting = true;
    held.isOwedBeat ||= beat;
    this.resting?.abort();
    void this.run();
  }

  pass(events: readonly RecordedEvent[]): void {
    if (this.pages.size === 0) return;
    for (const event of events) this.events.push(event);
    void this.run();
  }

  beat(): void {
    for (const held of this.pages.values()) held.isOwedBeat = true;
    void this.run();
  }

  private async run(): Promise<void> {
    if (this.isRunning) return;
    this.isRunning = true;
    const { log, signal } = this.options;
    const some = (is: (held: Held) => boolean) => [...this.pages.values()].some(is);
    try {
      while (this.events.length > 0 || some((held) => held.isWaiting || held.isOwedBeat)) {
        const started = performance.now();
        await runGently(this.serve(), signal);
        if (some((held) => held.isWaiting)) continue;
        const restMs = Math.max(PACE_MS, (performance.now() - started) * REST_FACTOR);
        await this.rest(restMs);
      }
    } catch (error) {
      if (!signal.aborted) log.error(`the pages could not be updated: ${messageOf(error)}`);
      // Each says that it is stale, and comes back.
      for (const { socket } of this.pages.keys()) socket.conn.close();
    } finally {
      this.isRunning = false;
    }
  }

  /** Never for so long that a heartbeat is missed. */
  private async rest(ms: number): Promise<void> {
    const { signal } = (this.resting = new AbortController());
    await sleep(Math.min(ms, 5 * PACE_MS), undefined, { signal, ref: false }).catch(
      () => undefined,
    );
    this.resting = undefined;
  }

  private *serve(): Steps {
    const { recorder, heartbeatOf } = this.options;
    const committed = recorder.committed();
    const fresh = recorder.sightings.freshness(committed, []);
    const at = isoTime(recorder.clock.now());
    const recorded = this.events.splice(0);
    const due = [...this.pages].map(([page, held]) => {
      const heartbeat = held.isOwedBeat ? heartbeatOf(page) : undefined;
      held.isWaiting = held.isOwedBeat = false;
      return { page, held, heartbeat, asked: page.asked };
    });
    // A keystroke in a quiet estate costs one answer, and not all of them.
    const isSame = this.round?.state.seq === committed.seq && !due.some((each) => each.heartbeat);
    const round =
      isSame && this.round
        ? this.round
        : { state: freshen(committed, at, fresh), answers: new Map() };
    this.round = round;

    const state = pageStateOf(committed);
    const events = forFeeds(digest(recorded));
    const changes = recorded.filter((event) => event.type === "object.changed");
    for (const { page, held, heartbeat, asked } of due) {
      const { socket, interests } = page;
      const answers = yield* changedAnswers(round, asked, held);
      if (held.state?.seq !== state.seq || Object.keys(answers).length > 0) {
        const change = { ...changeBetween(held.state ?? emptyState, state), at };
        socket.emit("page", { whole: !held.state, change, answers, events, fresh });
        held.state = state;
      }
      const followed = changes.filter(({ watch }) => interests.watches.includes(watch));
      if (followed.length > 0) socket.emit("objects", followed);
      if (heartbeat) socket.emit("heartbeat", heartbeat);
      yield;
    }
  }
}

/** Pages that ask the same share the work. */
function* changedAnswers(round: Round, asked: Asked, held: Held): Steps<object> {
  const changed: Record<string, unknown> = {};
  const before = held.answers;
  held.answers = new Map();
  for (const [name, params] of questionsOf(asked)) {
    const key = name + JSON.stringify(params);
    let known = round.answers.get(key);
    if (!known) {
      const answered = yield* answer(round.state, name, params);
      round.answers.set(key, (known = { answered, json: JSON.stringify(answered) }));
      yield;
    }
    held.answers.set(name, known.json);
    if (before.get(name) !== known.json) changed[name] = known.answered;
  }
  // An answer that is no longer kept current must not be left to be shown later.
  for (const name of before.keys()) if (!held.answers.has(name)) changed[name] = null;
  return changed;
}

const ofNodes = new Set<string>(
  [kindOf("nodes"), kindOf("upstreams")].flatMap(({ events }) =>
    events.map(({ shape }) => shape.type.value),
  ),
);
const inWords = new Set<string>(healthEvents);

function forFeeds(events: StreamEvent[]): StreamEvent[] {
  const told = events.filter(({ type }) => ofNodes.has(type) && inWords.has(type));
  const oldest = told.at(-MOST_NODE_EVENTS)?.seq ?? 0;
  return events.filter(
    ({ type, seq }) => !ofNodes.has(type) || (inWords.has(type) && seq >= oldest),
  );
}
