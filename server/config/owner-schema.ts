import { z } from "zod";
import type { Owners } from "@/lib/kinds/run/run";
import { LABEL_LIMITS } from "@/lib/model/labels";
import type { Config, Owned } from "./config";
import { listOf, nonEmptyText, optional, textMap, webUrl } from "./fields";

const { count, name, value } = LABEL_LIMITS;
const NAME = new RegExp(`^[\\w./-]{1,${name}}$`);

export const labelsField = textMap(
  (key) => NAME.test(key),
  new RegExp(`^\\P{Cc}{1,${value}}$`, "u"),
  `must map names of letters, digits and - _ . / to one line of text each, of up to ${value} characters`,
).refine((labels) => Object.keys(labels).length <= count, `must not be more than ${count}`);

/** The keys that say whose a source or a cluster is. */
export const ownerShape = {
  labels: labelsField.optional(),
  labelsFrom: listOf(
    nonEmptyText.pipe(z.string().regex(NAME, "must be the name of a label")),
  ).optional(),
  runbook: optional(webUrl),
};

export function ownersOf({ etcd, apisixFiles, clusters, upstreams }: Config): Owners {
  const byName = (all: (Owned & { name: string })[]) =>
    Object.fromEntries(
      all
        .filter(({ labels, labelsFrom, runbook }) => labels ?? labelsFrom ?? runbook)
        .map(({ name, labels = {}, labelsFrom, runbook }) => [
          name,
          { labels, labelsFrom, runbook },
        ]),
    );
  const runbooks = upstreams.flatMap(({ id, runbook }) =>
    runbook ? [[`static/${id}`, runbook] as const] : [],
  );
  return {
    sources: byName([...etcd, ...apisixFiles]),
    clusters: byName(clusters),
    runbooks: runbooks.length > 0 ? Object.fromEntries(runbooks) : undefined,
  };
}
