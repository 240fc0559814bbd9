/** Undoes what was started, last first. */
export class Teardown {
  readonly #steps: (() => unknown)[] = [];
  readonly #begun = new AbortController();

  /** Aborts when the teardown begins, so that starts still under way give up. */
  readonly signal = this.#begun.signal;

  /** Runs `start`, and undoes as much as it had done if it fails. */
  static async onFailure<Started>(start: (teardown: Teardown) => Promise<Started>) {
    const teardown = new Teardown();
    try {
      return await start(teardown);
    } catch (error) {
      await teardown.run();
      throw error;
    }
  }

  add(step: () => unknown): void {
    this.#steps.push(step);
  }

  /** Waits for something to start, and adds its `stop`. */
  async keep<Part extends { stop: () => unknown }>(starting: Promise<Part>): Promise<Part> {
    const part = await starting;
    this.add(() => part.stop());
    return part;
  }

  /** Runs every step once, even after one fails. */
  async run(): Promise<void> {
    this.#begun.abort(new Error("It has been stopped"));
    const step = this.#steps.pop();
    if (step === undefined) return;
    try {
      await step();
    } finally {
      await this.run();
    }
  }

  /** `signal`, joined with the caller's own. */
  or(other: AbortSignal | undefined): AbortSignal {
    return other ? AbortSignal.any([this.signal, other]) : this.signal;
  }
}
