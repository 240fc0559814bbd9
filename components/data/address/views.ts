import type { ViewName } from "@/lib/model/place";

export const views = {
  overview: { path: "/", title: "Overview" },
  upstreams: { path: "/upstreams", title: "Upstreams" },
  watches: { path: "/watches", title: "Watches" },
  clusters: { path: "/clusters", title: "Clusters" },
  timeline: { path: "/timeline", title: "Timeline" },
  alerts: { path: "/alerts", title: "Alerts" },
  incidents: { path: "/incidents", title: "Incidents" },
  lab: { path: "/lab", title: "Lab" },
} satisfies Record<ViewName, { path: string; title: string }>;

export const viewNames = Object.keys(views) as ViewName[];
