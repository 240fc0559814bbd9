import type { Teardown } from "@/lab/teardown";

/** One line of the report. */
export interface Result {
  what: string;
  measured: string;
  /** Absent for a figure that is only reported. */
  target?: { text: string; isMet: boolean };
}

export interface BenchContext {
  /** Shorter runs at the same sizes, for tuning. Its figures are not for publishing. */
  quick: boolean;
  /** Runs when the benchmark ends, however it ends. */
  teardown: Teardown;
  /** Aborts at the benchmark's time limit, or on Ctrl-C. */
  signal: AbortSignal;
  report: (result: Result) => void;
}

export interface Benchmark {
  name: string;
  /** It is stopped, and has failed, after this long. */
  limitMinutes: number;
  run: (context: BenchContext) => Promise<void>;
}
