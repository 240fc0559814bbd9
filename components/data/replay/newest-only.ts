export type Outcome<Answer> = { answer: Answer } | { error: Error };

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
