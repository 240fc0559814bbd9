import type { ComponentType } from "react";
import type { TableName } from "@/lib/core/state";
import type { ViewName } from "@/lib/model/place";
import { deferred } from "../ui/deferred";
import { UpstreamsView } from "./upstream/upstreams-view";

/** How a kind is shown, beyond its problems and its lanes, which need no code here. */
export interface KindView {
  table: TableName;
  view: ViewName;
  /** Absent for a kind that is a part of another's view. */
  screen?: ComponentType;
  /** The words of its tile on the Overview: "Watches", "live". */
  tile?: { title: string; good: string };
}

/** Upstreams is opened first and may hold thousands of nodes, so it comes with the page. */
export const kindViews: KindView[] = [
  {
    table: "nodes",
    view: "upstreams",
    screen: UpstreamsView,
    tile: { title: "Upstream nodes", good: "healthy" },
  },
  {
    table: "watches",
    view: "watches",
    screen: deferred(async () => (await import("./watch/watches-view")).WatchesView),
    tile: { title: "Watches", good: "live" },
  },
  {
    table: "clusters",
    view: "clusters",
    screen: deferred(async () => (await import("./cluster/clusters-view")).ClustersView),
    tile: { title: "Clusters", good: "ready" },
  },
];
