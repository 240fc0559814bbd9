import type { Summary } from "../model/fields";
import { search } from "../util/search";

const ROUTE_KEY = /\/(stream_)?routes\/[^/]+$/;

/** What a route is known by, its name first. */
export function namesOfRoute(summary: Summary = {}): string[] {
  const { name, uri, uris, host, hosts, sni } = summary;
  return [name, uri, uris, host, hosts, sni].flat().filter((each) => typeof each === "string");
}

/** A test for whether a watched object is an APISIX route, with every word in its key or its names. */
export function routeFinder(query: string): (key: string, summary?: Summary) => boolean {
  const matches = search(query);
  return (key, summary) => ROUTE_KEY.test(key) && matches(key, ...namesOfRoute(summary));
}
