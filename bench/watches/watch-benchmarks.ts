import type { Benchmark } from "../harness/benchmark";
import { apisixConfig } from "./apisix-config";
import { etcdResync } from "./etcd-resync";
import { kubeRequests } from "./kube-requests";
import { kubeResync } from "./kube-resync";
import { manyPods, pods } from "./pods";
import { socketClients } from "./socket-clients";
import { sustainedEvents } from "./sustained-events";

export const watchBenchmarks: Benchmark[] = [
  { name: "socket-clients", limitMinutes: 4, run: socketClients },
  { name: "sustained-events", limitMinutes: 10, run: sustainedEvents },
  { name: "etcd-resync", limitMinutes: 4, run: etcdResync },
  { name: "kube-resync", limitMinutes: 6, run: kubeResync },
  { name: "pods", limitMinutes: 10, run: pods },
  { name: "many-pods", limitMinutes: 15, run: manyPods },
  { name: "kube-requests", limitMinutes: 13, run: kubeRequests },
  { name: "apisix-config", limitMinutes: 3, run: apisixConfig },
];
