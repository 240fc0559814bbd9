import type { Selection } from "../sources/kubernetes/kube-source";
import { OBJECT_NAME, RESOURCE } from "../sources/waits/run-wait";

export class UsageError extends Error {}

export interface TargetFlags {
  selector?: string;
  fieldSelector?: string;
  all?: boolean;
}

/** What the words and flags select, by kubectl's rules. The namespace is left to the caller. */
export function readTargets(words: readonly string[], flags: TargetFlags): Selection[] {
  // As with kubectl, an empty selector is the same as no flag.
  const [labelSelector, fieldSelector] = [flags.selector, flags.fieldSelector].map((text) =>
    text?.trim() ? text.trim() : undefined,
  );
  const hasSelector = (labelSelector ?? fieldSelector) !== undefined;

  const targets = words.some((word) => word.includes("/")) ? readPairs(words) : readLists(words);
  const hasNames = targets.some(({ name }) => name !== undefined);
  if (hasNames && hasSelector) {
    throw new UsageError("a name cannot be given with a selector");
  }
  if (!hasNames && !hasSelector && !flags.all) {
    throw new UsageError(`"${words.join(" ")}" needs a name, -l, --field-selector or --all`);
  }
  for (const { resource, name } of targets) {
    if (!RESOURCE.test(resource)) throw new UsageError(`"${resource}" is not a resource type`);
    if (name !== undefined && !OBJECT_NAME.test(name)) {
      throw new UsageError(`"${name}" is not an object's name`);
    }
  }
  return targets.map((target) => ({ ...target, labelSelector, fieldSelector }));
}

/** `deploy/web svc/web`. */
function readPairs(words: readonly string[]): Selection[] {
  return [...new Set(words)].map((word) => {
    const [resource, name, ...more] = word.split("/");
    if (resource && name && more.length === 0) return { resource, name };
    throw new UsageError(`"${word}" is not one RESOURCE/NAME, such as deployment/web`);
  });
}

/** The built-in members of the category `all`. */
const ALL = [
  ...["pods", "replicationcontrollers", "services", "horizontalpodautoscalers.autoscaling"],
  ...["daemonsets.apps", "deployments.apps", "replicasets.apps", "statefulsets.apps"],
  ...["cronjobs.batch", "jobs.batch"],
];

/** `deploy web api`, `deploy,svc web`, or with no name. */
function readLists([types = "", ...names]: readonly string[]): Selection[] {
  const resources = types.split(",").flatMap((type) => (type === "all" ? ALL : type));
  return [...new Set(resources)].flatMap((resource) =>
    names.length === 0 ? [{ resource }] : [...new Set(names)].map((name) => ({ resource, name })),
  );
}
