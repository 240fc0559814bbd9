import { z } from "zod";
import { Refused } from "../watch/source";
import type { KubeApi } from "./api";
import { getJson, type JsonOptions } from "./responses";

export interface Resource {
  /** `/api/v1` or `/apis/GROUP/VERSION`. */
  root: string;
  plural: string;
  kind: string;
  namespaced: boolean;
}

const groupList = z.object({
  groups: z.array(
    z.object({
      name: z.string(),
      versions: z.array(z.object({ version: z.string() })),
      preferredVersion: z.object({ version: z.string() }).optional(),
    }),
  ),
});

const resourceList = z.object({
  resources: z
    .array(
      z.object({
        name: z.string(),
        singularName: z.string().optional(),
        shortNames: z.array(z.string()).nullish(),
        kind: z.string(),
        namespaced: z.boolean(),
        verbs: z.array(z.string()).nullish(),
      }),
    )
    .nullable(),
});

/**
 * Finds a resource as kubectl does: by plural, singular, kind or short name, in any case, with an
 * optional `.GROUP` or `.VERSION.GROUP`. The core group wins, then the others in the server's order.
 */
export async function discover(api: KubeApi, wanted: string, options: JsonOptions) {
  const [name = "", ...qualifier] = wanted.toLowerCase().split(".");
  let unreadable: Error | undefined;

  for await (const root of candidateRoots(api, qualifier.join("."), options)) {
    const list = await getJson(api, root, resourceList, options).catch((error: unknown) => {
      // One broken aggregated API must not hide a resource of another group.
      if (root === "/api/v1" || options.signal.aborted) throw error;
      unreadable ??= error as Error;
    });
    const found = list?.resources?.find(
      (resource) =>
        !resource.name.includes("/") &&
        [resource.name, resource.singularName, resource.kind.toLowerCase()]
          .concat(resource.shortNames ?? [])
          .includes(name),
    );
    if (!found) continue;
    if (found.verbs && !found.verbs.includes("watch")) {
      throw new Refused("invalid", `the server does not let "${wanted}" be watched`);
    }
    const { name: plural, kind, namespaced } = found;
    return { root, plural, kind, namespaced } satisfies Resource;
  }

  const absent = `the server doesn't have a resource type "${wanted}"`;
  if (!unreadable || (unreadable instanceof Refused && unreadable.reason === "not-found")) {
    throw new Refused("not-found", absent);
  }
  throw new Error(`${absent} in the API groups that answer; another gave ${unreadable.message}`);
}

async function* candidateRoots(api: KubeApi, qualifier: string, options: JsonOptions) {
  if (["", "v1", "v1."].includes(qualifier)) yield "/api/v1";

  const { groups } = await getJson(api, "/apis", groupList, options);
  const served = groups.flatMap(({ name: group, versions, preferredVersion }) =>
    [...(preferredVersion ? [preferredVersion] : []), ...versions].map(({ version }) => ({
      root: `/apis/${encodeURIComponent(group)}/${encodeURIComponent(version)}`,
      names: [group, `${version}.${group}`],
    })),
  );
  const exact = served.filter(({ names }) => names.includes(qualifier));
  // kubectl also takes the start of a group's name: `ingresses.networking`.
  const partial = served.filter(({ names }) => names[0]?.startsWith(qualifier));
  yield* new Set((exact.length > 0 ? exact : partial).map(({ root }) => root));
}
