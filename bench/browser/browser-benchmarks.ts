import type { Benchmark } from "../harness/benchmark";

export const browserBenchmarks: Benchmark[] = [];
