import type { DataPath } from "./data-path";

const KEYS = new Set<PropertyKey | undefined>([
  ...["port", "weight", "priority", "retries"],
  ...["timeout", "concurrency", "interval", "https_verify_certificate"],
  ...["successes", "http_failures", "tcp_failures", "timeouts"],
]);
/** Their members are numbers: the weights of a map of nodes, and statuses. */
const COLLECTIONS = new Set<PropertyKey | undefined>(["nodes", "http_statuses"]);

/** The parts of the config that follow APISIX's schema take no text for a number or a boolean. */
export function wantsNumberOrBoolean(path: DataPath): boolean {
  const isApisix = path[0] === "upstreams" || path.includes("defaultCheck");
  return isApisix && (KEYS.has(path.at(-1)) || COLLECTIONS.has(path.at(-2)));
}
