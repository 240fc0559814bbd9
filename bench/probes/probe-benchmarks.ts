import type { Benchmark } from "../harness/benchmark";
import { overload } from "./overload";
import { probeCost } from "./probe-cost";
import { silentClusters } from "./silent-clusters";
import { steadyNodes } from "./steady-nodes";
import { topRate } from "./top-rate";

export const probeBenchmarks: Benchmark[] = [
  { name: "probe-cost", limitMinutes: 6, run: probeCost },
  { name: "steady-nodes", limitMinutes: 14, run: steadyNodes },
  { name: "top-rate", limitMinutes: 6, run: topRate },
  { name: "overload", limitMinutes: 4, run: overload },
  { name: "silent-clusters", limitMinutes: 4, run: silentClusters },
];
