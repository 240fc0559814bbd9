import type { Benchmark } from "../harness/benchmark";
import { coldLoad } from "./cold-load";
import { flatHeap } from "./flat-heap";
import { estateLoads, estateStalls } from "./large-estate";
import { manyClusters } from "./many-clusters";
import { massFailure } from "./mass-failure";

export const browserBenchmarks: Benchmark[] = [
  { name: "browser-load", limitMinutes: 4, run: coldLoad },
  { name: "browser-estate", limitMinutes: 8, run: estateLoads },
  { name: "browser-stalls", limitMinutes: 5, run: estateStalls },
  { name: "browser-clusters", limitMinutes: 4, run: manyClusters },
  { name: "browser-failure", limitMinutes: 3, run: massFailure },
  { name: "browser-heap", limitMinutes: 8, run: flatHeap },
];
