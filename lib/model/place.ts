/** A view, and what is selected or filtered in it. The other fields are its URL's parameters. */
export type Place = Spot & Moment;

/** Left out, these stay as they are. An empty `at` and `incident` lead back to live. */
interface Moment {
  /** An ISO time. */
  at?: string;
  incident?: string;
}

type Spot =
  | { view: "overview" }
  | { view: "upstreams"; node?: string; panel?: "findings"; show?: string; q?: string }
  | { view: "watches"; watch?: string; tab?: string; resync?: string; object?: string }
  | { view: "clusters"; cluster?: string; etcd?: string }
  | { view: "timeline"; from?: string; to?: string; event?: string; note?: string; q?: string }
  | { view: "alerts" }
  | { view: "report"; from?: string; to?: string }
  | { view: "incidents"; present?: string }
  | { view: "lab"; scenario?: string };

export type ViewName = Place["view"];

export const allFindings = { view: "upstreams", panel: "findings" } as const;
