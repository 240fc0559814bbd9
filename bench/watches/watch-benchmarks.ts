import type { Benchmark } from "../harness/benchmark";

export const watchBenchmarks: Benchmark[] = [];
