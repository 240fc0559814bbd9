import type { Benchmark } from "../harness/benchmark";
import { hungNode } from "./hung-node";
import { largeEstate } from "./large-estate";
import { overload } from "./overload";
import { httpsCost, probeCost } from "./probe-cost";
import { silentClusters } from "./silent-clusters";
import { steadyNodes } from "./steady-nodes";
import { topRate } from "./top-rate";

export const probeBenchmarks: Benchmark[] = [
  { name: "probe-cost", limitMinutes: 6, run: probeCost },
  { name: "https-cost", limitMinutes: 4, run: httpsCost },
  { name: "hung-node", limitMinutes: 7, run: hungNode },
  { name: "large-estate", limitMinutes: 14, run: largeEstate },
  { name: "steady-nodes", limitMinutes: 14, run: steadyNodes },
  { name: "top-rate", limitMinutes: 12, run: topRate },
  { name: "overload", limitMinutes: 4, run: overload },
  { name: "silent-clusters", limitMinutes: 4, run: silentClusters },
];
