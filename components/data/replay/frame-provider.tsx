import {
  useEffect,
  useEffectEvent,
  useMemo,
  useRef,
  useState,
  useSyncExternalStore,
  type ReactNode,
} from "react";
import type { Asked } from "@/lib/protocol/page/asked";
import { ErrorAnswer, Unreachable } from "../stream/fetch-api";
import { useAsks } from "../stream/stream-provider";
import { useLiveStatus } from "../stream/use-live";
import { fetchFrame, NO_TIME, type Frame, type Recording } from "./frame";
import { useKept } from "./use-kept";
import {
  PreloadsContext,
  ShownContext,
  useRecording,
  useReplay,
  type Preload,
  type Shown,
} from "./use-replay";

const FRAME_EVERY_MS = 150;

/** Loads the moment under the cursor, for every data hook below. */
export function FrameProvider({ children }: { children: ReactNode }) {
  const { at, incident } = useReplay();
  const { data: kept, error: keptError, refetch } = useKept(incident);
  const [preloads] = useState(() => new Set<Preload>());
  const [attempt, setAttempt] = useState(0);
  const known = incident === undefined || kept !== undefined;
  const outcome = useFrame(known ? at : undefined, preloads, attempt);

  // An incident that was read once is lost only when the server says so.
  const lost = incident !== undefined && (!kept || keptError instanceof ErrorAnswer) && keptError;
  const error = lost || (outcome && "error" in outcome ? outcome.error : undefined);
  const frame = !error && outcome && "answer" in outcome ? outcome.answer : undefined;
  const shownAt = frame?.at ?? at;

  const shown = useMemo((): Shown => {
    if (shownAt === undefined) return { status: "live" };
    if (frame) return { status: "replay", at: shownAt, frame };
    if (!error) return { status: "loading", at: shownAt };
    const retry = () => {
      setAttempt((count) => count + 1);
      void refetch();
    };
    return { status: "failed", at: shownAt, error, retry };
  }, [shownAt, frame, error, refetch]);

  const linkStatus = useLiveStatus();
  const recover = useEffectEvent(() => shown.status === "failed" && shown.retry());
  useEffect(() => {
    if (linkStatus === "live") recover();
  }, [linkStatus]);

  return (
    <PreloadsContext value={preloads}>
      <ShownContext value={shown}>{children}</ShownContext>
    </PreloadsContext>
  );
}

interface Wanted {
  at: number;
  asked: Asked;
}

function useFrame(at: number | undefined, preloads: Set<Preload>, attempt: number) {
  const recording = useRecording();
  const { subscribe, current } = useAsks();
  const asked = useSyncExternalStore(subscribe, current, current);
  const replaying = at !== undefined;
  // A frame of another recording, or of an earlier visit to this one, must never be drawn.
  const visit = useMemo(() => (replaying ? { recording } : undefined), [replaying, recording]);
  const [held, setHeld] = useState<{ visit: object; outcome: Outcome<Frame> }>();
  const want = useRef<(wanted: Wanted) => void>(undefined);

  useEffect(() => {
    if (!visit) return;
    const visiting = new AbortController();
    want.current = newestOnly<Wanted, Frame>(
      {
        async load(wanted, signal) {
          const frame = await loadFrame(visit.recording, wanted, signal);
          // A list that fails says so in its own place.
          await Promise.allSettled([...preloads].map((preload) => preload(frame)));
          return frame;
        },
        deliver: (outcome) => setHeld({ visit, outcome }),
        everyMs: FRAME_EVERY_MS,
      },
      visiting.signal,
    );
    return () => visiting.abort();
  }, [visit, preloads]);

  useEffect(() => {
    if (at !== undefined) want.current?.({ at, asked });
  }, [at, asked, visit, attempt]);

  return held && held.visit === visit ? held.outcome : undefined;
}

async function loadFrame(
  recording: Recording,
  wanted: Wanted,
  signal: AbortSignal,
): Promise<Frame> {
  if (wanted.at === NO_TIME) {
    throw new ErrorAnswer(
      400,
      "the address holds no time with a zone, such as 2026-03-01T03:12:40Z",
    );
  }
  const read = () => fetchFrame(recording, wanted, signal);
  // One dead connection should not end a replay or a presentation.
  return read().catch((error: unknown) => {
    if (error instanceof Unreachable) return read();
    throw error;
  });
}

type Outcome<Answer> = { answer: Answer } | { error: Error };

interface Options<Wish, Answer> {
  load: (wish: Wish, signal: AbortSignal) => Promise<Answer>;
  deliver: (outcome: Outcome<Answer>) => void;
  /** The least time from the start of one load to the start of the next. */
  everyMs: number;
}

/**
 * Gives a function that takes wishes as fast as they come. One is loaded at a time, and then only
 * the newest of those that came meanwhile. So answers are in order, and a slow server is asked less.
 */
export function newestOnly<Wish, Answer>(
  { load, deliver, everyMs }: Options<Wish, Answer>,
  signal: AbortSignal,
): (wish: Wish) => void {
  let next: { wish: Wish } | undefined;
  let busy = false;

  async function drain(): Promise<void> {
    busy = true;
    while (next && !signal.aborted) {
      const { wish } = next;
      next = undefined;
      await Promise.all([serve(wish), new Promise((resolve) => setTimeout(resolve, everyMs))]);
    }
    busy = false;
  }

  async function serve(wish: Wish): Promise<void> {
    const outcome = await load(wish, signal).then(
      (answer) => ({ answer }),
      (error: unknown) => ({ error: error instanceof Error ? error : new Error(String(error)) }),
    );
    // The failure of a wish that nobody holds any longer is no news.
    if (!signal.aborted && !("error" in outcome && next)) deliver(outcome);
  }

  return (wish) => {
    next = { wish };
    if (!busy) void drain();
  };
}
