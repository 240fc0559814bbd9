import { historyReport } from "./history-report";
import type { Benchmark } from "../harness/benchmark";
import { historyGrowth } from "./history-growth";
import { historyQueries } from "./history-queries";

export const historyBenchmarks: Benchmark[] = [
  { name: "history-queries", limitMinutes: 8, run: historyQueries },
  { name: "history-report", limitMinutes: 20, run: historyReport },
  { name: "history-growth", limitMinutes: 8, run: historyGrowth },
];
