import type { Description, Kind } from "@/lib/model/kind";
import { clusterPlace } from "../cluster/cluster";
import { resettle } from "../cluster/kind";
import { assessController, controllerAlerts, controllerReason } from "./assess";
import { controllerEvents, controllerId, controllerRow, type Controller } from "./controller";

export const controllerKind: Kind<Controller, typeof controllerEvents> = {
  nouns: ["controller", "controllers"],
  counted: true,
  row: controllerRow,
  keyOf: ({ id }) => id,
  belongsTo: ({ cluster }) => ({ cluster }),
  events: controllerEvents,
  apply: {
    "controller.observed": ({ seq, at, type, holderWas, recovered, ...seen }, draft) => {
      const id = controllerId(seen);
      const before = draft.controllers.get(id);
      const since = before?.status === seen.status ? before.since : at;
      draft.controllers.set(id, { ...seen, id, since, strip: before?.strip });
      resettle(draft, seen.cluster, at);
    },
    "controller.removed": (event, draft) => {
      draft.controllers.delete(controllerId(event));
      resettle(draft, event.cluster, event.at);
    },
    "cluster.builtin": ({ at, cluster, id: watch, state }, draft) => {
      const { controllers } = draft;
      const status = state?.status ?? "off";
      for (const row of controllers.values()) {
        if (status === "live" || row.watch !== watch || (row.hub ?? row.cluster) !== cluster)
          continue;
        if (status === "off" || status === "refused") controllers.delete(row.id);
        else controllers.set(row.id, goneStale(row, at));
      }
      resettle(draft, cluster, at);
    },
    "cluster.removed": ({ cluster }, { controllers }) => {
      for (const row of controllers.values())
        if (row.cluster === cluster) controllers.delete(row.id);
    },
  },
  elapse: undefined,
  unobserved: goneStale,
  assess: assessController,
  lanes: { kind: "clusters", title: "Clusters" },
  strip: ({ strip = [] }) => strip,
  describe: {
    "controller.observed": (event): Description | undefined => {
      const { cluster, status, holder = "another", holderWas, recovered } = event;
      const id = controllerId(event);
      const about = { subject: id, lane: id, place: clusterPlace(cluster) };
      const detail = controllerReason(event);
      if (status === "lapsed") return { ...about, mark: "bad", happened: "is down", detail };
      if (recovered) return { ...about, mark: "ok", happened: "is running again", detail };
      if (holderWas === undefined) return undefined;
      const change = `${holder} took over from ${holderWas}`;
      return { ...about, mark: "modified", happened: "has a new leader", detail: change };
    },
  },
  alerts: controllerAlerts,
  gauges: [
    {
      name: "controller_up",
      help: "1 while a controller's Lease is renewed or handed over, and 0 once it has lapsed.",
      read: ({ cluster, name: controller, status }) =>
        status === "renewing" || status === "released" || status === "lapsed"
          ? [[{ cluster, controller }, Number(status !== "lapsed")]]
          : [],
    },
  ],
  cards: ["overview", "clusters", "timeline"],
  isOnCard: ({ cluster }, card) => card.shows("clusters", cluster),
  forCard: ({ holder, hub, ...rest }) => rest,
};

function goneStale(row: Controller, since: string): Controller {
  if (row.status === "stale" || row.status === "absent") return row;
  return { ...row, status: "stale", since, silentSince: undefined };
}
