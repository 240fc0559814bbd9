import type { Benchmark } from "../harness/benchmark";
import { historyGrowth } from "./history-growth";
import { historyQueries } from "./history-queries";

export const historyBenchmarks: Benchmark[] = [
  { name: "history-queries", limitMinutes: 8, run: historyQueries },
  { name: "history-growth", limitMinutes: 8, run: historyGrowth },
];
