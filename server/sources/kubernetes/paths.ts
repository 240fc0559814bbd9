import type { Resource } from "./discover";

export type Query = Record<string, string | number | undefined>;

/** The `Accept` for objects without their content. A server that cannot do that sends them whole. */
export function metadataAs(kind: "PartialObjectMetadata" | "PartialObjectMetadataList"): string {
  return `application/json;as=${kind};g=meta.k8s.io;v=v1,application/json`;
}

/** Of a collection. What is empty in the query is left out. */
export function pathOf(
  { root, plural, namespaced }: Resource,
  namespace: string | undefined,
  query: Query,
): string {
  const scope = namespaced && namespace ? `/namespaces/${encodeURIComponent(namespace)}` : "";
  const search = new URLSearchParams();
  for (const [key, value] of Object.entries(query)) if (value) search.set(key, String(value));
  return `${root}${scope}/${encodeURIComponent(plural)}?${search.toString()}`;
}

export function nameSelector(name: string | undefined): string | undefined {
  return name && `metadata.name=${name.replace(/[\\,=]/g, "\\$&")}`;
}

export function isEvents({ root, plural }: Resource): boolean {
  return plural === "events" && (root === "/api/v1" || root.startsWith("/apis/events.k8s.io/"));
}
