import type { Selection } from "./kube-source";

/** `deployments.apps in shop with tier=web`. */
export function describeSelection({
  resource,
  name,
  namespace,
  labelSelector,
  fieldSelector,
}: Selection): string {
  const selectors = [labelSelector, fieldSelector].filter(Boolean).join(",");
  return [
    name ? `${resource}/${name}` : resource,
    namespace && `in ${namespace}`,
    selectors && `with ${selectors}`,
  ]
    .filter(Boolean)
    .join(" ");
}
