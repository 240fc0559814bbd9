import type { Benchmark } from "../harness/benchmark";

export const probeBenchmarks: Benchmark[] = [];
