import type { Benchmark } from "../harness/benchmark";

export const historyBenchmarks: Benchmark[] = [];
