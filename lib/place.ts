/** A view, and what is selected or filtered in it. The other fields are its URL's parameters. */
export type Place =
  | { view: "overview" }
  | { view: "upstreams"; node?: string; show?: string; q?: string }
  | { view: "watches"; watch?: string; tab?: string; resync?: string; object?: string }
  | { view: "clusters"; cluster?: string };

export type ViewName = Place["view"];
