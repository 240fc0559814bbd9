/** Long work that pauses every few milliseconds, so that whoever runs it can let other work in between. */
export type Steps<Result = void> = Generator<void, Result, void>;

/** Runs all of it now. */
export function finish<Result>(steps: Steps<Result>): Result {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

const ITEMS_A_STEP = 20;

/** Calls `action` on each item, and pauses after every few. */
export function* stepThrough<Item>(items: Iterable<Item>, action: (item: Item) => void): Steps {
  let done = 0;
  for (const item of items) {
    action(item);
    if (++done % ITEMS_A_STEP === 0) yield;
  }
}
