/** Long work that pauses every few milliseconds, so that whoever runs it can let probes in between. */
export type Steps<Result = void> = Generator<void, Result, void>;

/** Runs all of it now. */
export function finish<Result>(steps: Steps<Result>): Result {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}
