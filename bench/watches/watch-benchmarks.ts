import type { Benchmark } from "../harness/benchmark";
import { apisixConfig } from "./apisix-config";
import { etcdResync } from "./etcd-resync";
import { kubeResync } from "./kube-resync";
import { socketClients } from "./socket-clients";
import { sustainedEvents } from "./sustained-events";

export const watchBenchmarks: Benchmark[] = [
  { name: "socket-clients", limitMinutes: 4, run: socketClients },
  { name: "sustained-events", limitMinutes: 10, run: sustainedEvents },
  { name: "etcd-resync", limitMinutes: 4, run: etcdResync },
  { name: "kube-resync", limitMinutes: 6, run: kubeResync },
  { name: "apisix-config", limitMinutes: 3, run: apisixConfig },
];
