import { closest, distance } from "fastest-levenshtein";
import { z } from "zod";
import { Refused } from "../watch/source";
import type { KubeApi } from "./api";
import type { KubeSource } from "./kube-source";
import { metadataAs } from "./paths";
import { callJson, getJson } from "./responses";

const PATIENCE_MS = 8000;
const MOST_NAMES = 500;

const named = z.object({ metadata: z.object({ name: z.string() }) });
const namespaceList = z.object({ items: z.array(named).nullable() });

/**
 * The look of `reportIfEmpty` for a Kubernetes watch. A server accepts a watch on a namespace that
 * does not exist, and gives an empty list. The hint is sought once.
 */
export function missingNamespace(api: KubeApi, source: Pick<KubeSource, "namespace">) {
  let hint: Promise<string> | undefined;
  let isForbidden = false;
  return async (signal: AbortSignal) => {
    const { namespace } = source;
    if (namespace === undefined || isForbidden) return undefined;
    try {
      await callJson(api, ({ core }) => core.readNamespace(namespace), named, {
        signal,
        patienceMs: PATIENCE_MS,
      });
      return undefined;
    } catch (error) {
      const reason = error instanceof Refused ? error.reason : undefined;
      // Asking again would only fill the server's audit log with refusals.
      isForbidden = reason === "permission";
      if (reason !== "not-found") throw error;
    }
    hint ??= findHint(api, namespace, signal).catch(() => "");
    return `The namespace ${namespace} does not exist, so there is nothing to watch.${await hint}`;
  };
}

async function findHint(api: KubeApi, wanted: string, signal: AbortSignal): Promise<string> {
  const accept = metadataAs("PartialObjectMetadataList");
  const options = { signal, patienceMs: PATIENCE_MS, accept };
  const path = `/api/v1/namespaces?limit=${MOST_NAMES}`;
  const { items } = await getJson(api, path, namespaceList, options);
  const names = (items ?? []).map(({ metadata }) => metadata.name);
  if (names.length === 0) return "";
  const nearest = closest(wanted, names);
  const isNear = distance(wanted, nearest) <= Math.max(2, wanted.length / 3);
  return isNear ? ` Did you mean ${nearest}?` : "";
}
