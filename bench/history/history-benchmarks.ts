import { historyReport } from "./history-report";
import type { Benchmark } from "../harness/benchmark";
import { configSize } from "./config-size";
import { historyFiles } from "./history-files";
import { historyGrowth } from "./history-growth";
import { historyQueries } from "./history-queries";

export const historyBenchmarks: Benchmark[] = [
  { name: "history-queries", limitMinutes: 8, run: historyQueries },
  { name: "history-report", limitMinutes: 20, run: historyReport },
  { name: "history-growth", limitMinutes: 8, run: historyGrowth },
  { name: "history-files", limitMinutes: 8, run: historyFiles },
  { name: "config-size", limitMinutes: 3, run: configSize },
];
