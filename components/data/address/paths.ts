import type { ViewName } from "@/lib/model/place";

/** A placeholder that the server replaces as it starts: a test of its value would be compiled away. */
const BASE_PATH = process.env.WATCHGLASS_BUILT_BASE_PATH ?? "";

export type Params = Record<string, string | number | undefined>;

/** The address of a page, an API route or the socket. Empty parameters are left out. */
export function appPath(path: string, params: Params = {}): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(params)) {
    if (value !== undefined && value !== "") query.set(name, String(value));
  }
  return BASE_PATH + path + (query.size > 0 ? `?${query.toString()}` : "");
}

export const views = {
  overview: { path: "/", title: "Overview" },
  upstreams: { path: "/upstreams", title: "Upstreams" },
  watches: { path: "/watches", title: "Watches" },
  clusters: { path: "/clusters", title: "Clusters" },
  timeline: { path: "/timeline", title: "Timeline" },
  alerts: { path: "/alerts", title: "Alerts" },
  report: { path: "/report", title: "Report" },
  incidents: { path: "/incidents", title: "Incidents" },
  lab: { path: "/lab", title: "Lab" },
} satisfies Record<ViewName, { path: string; title: string }>;

export const viewNames = Object.keys(views) as ViewName[];
