import { z } from "zod";
import { childPath } from "@/lib/kinds/watch/diff-summaries";
import { isStatusPath, type ChangedField } from "@/lib/kinds/watch/watch";
import { wildcard } from "@/lib/util/search";
import type { ChangesConfig } from "@/server/config/config";
import { isRecord } from "@/server/config/data-path";
import { parseJson } from "@/server/util/parse";
import type { KubeObject } from "../kubernetes/kube-source";
import type { FieldTracker } from "../watch/source";
import { differences, outline, type Difference, type Step } from "./outline";
import { isSecretName } from "./safe-values";

const MOST_FIELDS = 50;
const LONGEST_PATH = 300;
const LONGEST_CLIENT = 128;

/** The config's `changes`, as it stands now. */
export class FieldPolicy {
  isAskedFor: ((path: string) => boolean) | undefined;
  private hidden: ((path: string) => boolean)[] = [];

  configure({ show, hide }: ChangesConfig): void {
    const shown = show.map(wildcard);
    this.isAskedFor = shown.length === 0 ? undefined : (path) => shown.some((fits) => fits(path));
    this.hidden = hide.map(wildcard);
  }

  /** What was asked for comes before what was reported, so that the bound never drops it first. */
  list(found: readonly Difference[]) {
    const all = found
      .map((difference) => ({ ...difference, path: pathOf(difference.steps) }))
      .sort((a, b) => Number(isStatusPath(a.path)) - Number(isStatusPath(b.path)));
    const fields = all.slice(0, MOST_FIELDS).map(({ path, before, after }): ChangedField => {
      const isShown = !this.hidden.some((fits) => fits(path));
      return {
        path: path.slice(0, LONGEST_PATH),
        ...(isShown && before?.value !== undefined && { before: before.value }),
        ...(isShown && after?.value !== undefined && { after: after.value }),
        ...(!before && { change: "added" }),
        ...(!after && { change: "removed" }),
      };
    });
    return { fields, ...(all.length > MOST_FIELDS && { moreFields: all.length - MOST_FIELDS }) };
  }
}

function pathOf(steps: readonly Step[]): string {
  return steps.reduce((path, { name, isItem }) => childPath(path, name, isItem), "");
}

/** Of any other kind, such as consumers, SSL objects and secrets, only the names of fields are shown. */
const OPEN_KINDS = /^(routes|stream_routes|services|upstreams|plugin_configs|global_rules)\//;

export function apisixFields(prefix: string, policy: FieldPolicy): FieldTracker<Buffer> {
  return {
    outline({ key, value, summary }) {
      const object = parseJson(value.toString());
      if (!isRecord(object)) return undefined;
      const isOpen = OPEN_KINDS.test(key.slice(prefix.length));
      return outline(object, {
        isNoise: (_parent, name, depth) => depth === 0 && name === "update_time",
        isSecret: !isOpen,
        nameOf: ({ name, host, port, upstream_id }, list) =>
          list === "nodes" && typeof host === "string"
            ? [host, ...(typeof port === "number" ? [port] : [])].join(":")
            : (name ?? upstream_id),
        summary,
        isAskedFor: policy.isAskedFor,
      });
    },
    compare: (before, after) => policy.list(differences(before, after)),
  };
}

const KUBE_NOISE = new Set(["resourceVersion", "managedFields", "generation"]);
const KEYED_LISTS = new Set(["tolerations", "taints", "matchExpressions"]);

export function kubeFields(policy: FieldPolicy): FieldTracker<KubeObject> {
  return {
    outline({ value, summary }) {
      const kind = typeof summary?.kind === "string" ? summary.kind : "";
      const isSecretKind = isSecretName(kind) || /Consumer|Tls$/.test(kind);
      return outline(value, {
        // The items of a list have no `kind`, and those of a watch do.
        isNoise: (parent, name, depth) =>
          depth === 0
            ? name === "kind" || name === "apiVersion"
            : depth === 1 && parent === "metadata" && KUBE_NOISE.has(name),
        isSecret: isSecretKind,
        nameOf: (item, list) =>
          KEYED_LISTS.has(list)
            ? item.key
            : (item.mountPath ??
              item.name ??
              item.type ??
              item.containerPort ??
              item.port ??
              item.ip ??
              item.topologyKey),
        summary,
        isAskedFor: policy.isAskedFor,
      });
    },
    compare(before, after, object) {
      const found = differences(before, after);
      // Of a Secret only the metadata is fetched, so a change that is not there is in its data.
      if (found.length === 0 && object.kind === "PartialObjectMetadata") {
        found.push({ steps: [{ name: "data", isItem: false }], before: {}, after: {} });
      }
      const by = clientOf(object, found.slice(0, MOST_FIELDS));
      return { ...policy.list(found), ...(by !== undefined && { by }) };
    },
  };
}

const managedFields = z
  .array(z.object({ manager: z.string(), time: z.string().catch(""), fieldsV1: z.unknown() }))
  .catch([]);

/**
 * The client that owns the most of what changed, and of those the last to write. A field that was
 * removed has no owner, and a client that only removes leaves no trace, so none is named then.
 */
function clientOf({ metadata }: KubeObject, found: readonly Difference[]): string | undefined {
  const written = found.filter(({ after }) => after);
  const asked = written.filter(({ steps }) => steps[0]?.name !== "status");
  const clients = managedFields.parse("managedFields" in metadata ? metadata.managedFields : []);
  const owners = (asked.length > 0 ? asked : written).flatMap(({ steps }) => {
    const depths = clients.map(({ fieldsV1 }) => claimDepth(fieldsV1, steps));
    const deepest = Math.max(0, ...depths);
    return clients.filter((_, index) => depths[index] === deepest);
  });
  const [best, next] = clients
    .map((client) => ({ ...client, owned: owners.filter((owner) => owner === client).length }))
    .sort((a, b) => b.owned - a.owned || b.time.localeCompare(a.time));
  const isTied =
    next?.owned === best?.owned && next?.time === best?.time && next?.manager !== best?.manager;
  return best && best.owned > 0 && !isTied ? best.manager.slice(0, LONGEST_CLIENT) : undefined;
}

/**
 * How far along a path a client's `fieldsV1` reaches, or -Infinity if it leads elsewhere. There,
 * `f:NAME` is a field and `k:{…}` an item by its keys. `{}` is a value that is owned whole, but also
 * what is left to a map's maker once others own all its keys, so only the deepest claim counts.
 */
function claimDepth(set: unknown, [step, ...rest]: readonly Step[]): number {
  if (!isRecord(set)) return -Infinity;
  if (!step) return 1;
  const depths = Object.entries(set)
    .filter(([key]) =>
      step.isItem ? key.startsWith("k:") && key.includes(step.name) : key === `f:${step.name}`,
    )
    .map(([, below]) =>
      isRecord(below) && Object.keys(below).length === 0 ? 1 : 1 + claimDepth(below, rest),
    );
  return Math.max(...depths);
}
