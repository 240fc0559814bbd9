import { z } from "zod";
import { messageOf } from "@/server/util/errors";
import { Refused } from "../watch/source";
import type { KubeApi } from "./api";
import { abortable } from "./credentials/credential-store";
import { callJson, type JsonOptions } from "./responses";

export interface Resource {
  /** `/api/v1` or `/apis/GROUP/VERSION`. */
  root: string;
  plural: string;
  kind: string;
  namespaced: boolean;
}

/** How long an answer is used while it has what is sought. */
const KEPT_MS = 10 * 60_000;
/** Where groups are read one by one, a name that is not found costs a request this often. */
const GROUP_READ_EVERY_MS = 1000;
/** Every group with its resources, in one answer. A server before 1.27 gives the groups alone. */
const AGGREGATED = ["v2", "v2beta1"]
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .concat("application/json")
  .join();

interface Served extends Omit<Resource, "root"> {
  names: (string | undefined)[];
  verbs?: string[] | null;
}

interface Contents {
  resources: Served[];
  /** Why it may have more than these. */
  trouble?: string;
}

interface GroupVersion {
  group: string;
  version: string;
  contents?: Contents;
}

const texts = z.array(z.string()).nullish();

const resourceList = z
  .object({
    resources: z
      .array(
        z.object({
          name: z.string(),
          singularName: z.string().optional(),
          shortNames: texts,
          kind: z.string(),
          namespaced: z.boolean(),
          verbs: texts,
        }),
      )
      .nullable(),
  })
  .transform(({ resources }): Contents => ({
    resources: (resources ?? [])
      .filter(({ name }) => !name.includes("/"))
      .map(({ name: plural, singularName, shortNames, ...rest }) => {
        return { ...rest, plural, names: [singularName, ...(shortNames ?? [])] };
      }),
  }));

const aggregatedResource = z
  .object({
    resource: z.string(),
    singularResource: z.string().optional(),
    shortNames: texts,
    // One that has only subresources has no kind.
    responseKind: z.object({ kind: z.string().default("") }).nullish(),
    scope: z.string().optional(),
    verbs: texts,
  })
  .transform(({ resource, singularResource, shortNames, responseKind, scope, verbs }): Served => ({
    plural: resource,
    kind: responseKind?.kind ?? "",
    namespaced: scope === "Namespaced",
    names: [singularResource, ...(shortNames ?? [])],
    verbs,
  }));

const aggregatedGroup = z
  .object({
    metadata: z.object({ name: z.string().default("") }),
    versions: z
      .array(
        z.object({
          version: z.string(),
          resources: z.array(aggregatedResource).default([]),
          freshness: z.string().optional(),
        }),
      )
      .default([]),
  })
  .transform(({ metadata: { name: group }, versions }) =>
    versions.map(({ version, resources, freshness }): GroupVersion => {
      const trouble = freshness === "Stale" ? "its server does not answer" : undefined;
      return { group, version, contents: { resources, trouble } };
    }),
  );

const bareVersion = z.object({ version: z.string() });
const bareGroup = z
  .object({
    name: z.string(),
    versions: z.array(bareVersion),
    preferredVersion: bareVersion.optional(),
  })
  .transform(({ name: group, versions, preferredVersion }) => {
    const inOrder = new Set([preferredVersion ?? [], versions].flat().map((one) => one.version));
    return [...inOrder].map((version): GroupVersion => ({ group, version }));
  });

/** Each group's versions, the preferred one first. */
const groupList = z.union([
  z.object({ items: z.array(aggregatedGroup) }).transform(({ items }) => items.flat()),
  z.object({ groups: z.array(bareGroup) }).transform(({ groups }) => groups.flat()),
]);

/**
 * Finds a resource as kubectl does: by plural, singular, kind or short name, in any case, with an
 * optional `.GROUP` or `.VERSION.GROUP`. The core group wins, then the others in the server's order.
 * The server's answers are shared by all who ask through the same `api`.
 */
export async function discover(api: KubeApi, wanted: string, options: JsonOptions) {
  const [name = "", ...rest] = wanted.toLowerCase().split(".");
  const qualifier = rest.join(".");
  const began = performance.now();
  const kept = began - KEPT_MS;

  function pick(root: string, { resources }: Contents): Resource | undefined {
    const found = resources.find(
      ({ plural, kind, names }) => kind && [plural, kind.toLowerCase(), ...names].includes(name),
    );
    if (found?.verbs && !found.verbs.includes("watch")) {
      throw new Refused("invalid", `the server does not let "${wanted}" be watched`);
    }
    return found && { root, plural: found.plural, kind: found.kind, namespaced: found.namespaced };
  }

  const read = <Reply>(path: string, since: number, load: () => Promise<Reply>) =>
    shared(api, path, { since, signal: options.signal }, load);

  const readGroup = (root: string, { group, version }: GroupVersion, since: number) =>
    read(root, since, () =>
      callJson(
        api,
        ({ custom }) => custom.getAPIResources(group, version),
        resourceList,
        options,
      ).catch((error: unknown): Contents => {
        // One broken aggregated API must not hide a resource of another group.
        options.signal.throwIfAborted();
        const isGone = error instanceof Refused && error.reason === "not-found";
        return { resources: [], trouble: isGone ? undefined : messageOf(error) };
      }),
    );

  /** Gives the resource, or else the groups that could not be searched. */
  async function searchGroups({ afresh }: { afresh: boolean }): Promise<Resource | string[]> {
    const served = await read("/apis", afresh ? began : kept, () =>
      callJson(api, ({ apis }) => apis.getAPIVersions(), groupList, {
        ...options,
        accept: AGGREGATED,
      }),
    );
    const candidates = matching(served, qualifier);
    const since = afresh ? began - (candidates.length - 1) * GROUP_READ_EVERY_MS : kept;
    const unsearched: string[] = [];
    for (const { group, version, contents: given } of candidates) {
      const root = `/apis/${encodeURIComponent(group)}/${encodeURIComponent(version)}`;
      const contents = given ?? (await readGroup(root, { group, version }, since));
      const found = pick(root, contents);
      if (found) return found;
      if (contents.trouble) unsearched.push(`${group}/${version} (${contents.trouble})`);
    }
    return unsearched;
  }

  if (["", "v1", "v1."].includes(qualifier)) {
    const core = await read("/api/v1", kept, () =>
      callJson(api, ({ core }) => core.getAPIResources(), resourceList, options),
    );
    const found = pick("/api/v1", core);
    if (found) return found;
  }
  // A CRD may have been installed since the answer that was kept.
  const known = await searchGroups({ afresh: false });
  const found = Array.isArray(known) ? await searchGroups({ afresh: true }) : known;
  if (!Array.isArray(found)) return found;

  const absent = `the server doesn't have a resource type "${wanted}"`;
  if (found.length === 0) throw new Refused("not-found", absent);
  const message = `${absent} in the API groups that answer. Not searched: ${found.slice(0, 3).join(", ")}`;
  // A name that comes with its group is only waiting for it. A bare one is far more likely a typo.
  throw qualifier === "" ? new Refused("not-found", message) : new Error(message);
}

/** For when something that was found has turned out to be gone. */
export function forgetDiscovery(api: KubeApi): void {
  answers.delete(api.wraps ?? api);
}

function matching(served: GroupVersion[], qualifier: string): GroupVersion[] {
  const exact = served.filter(({ group, version }) =>
    [group, `${version}.${group}`].includes(qualifier),
  );
  // kubectl also takes the start of a group's name: `ingresses.networking`.
  return exact.length > 0 ? exact : served.filter(({ group }) => group.startsWith(qualifier));
}

interface Answer {
  reply: Promise<unknown>;
  askedAt: number;
  /** Of the caller who made the request. */
  signal: AbortSignal;
}

const answers = new WeakMap<KubeApi, Map<string, Answer>>();

/** The answer to a request that was made at `since` or later, even one still on its way. */
async function shared<Reply>(
  api: KubeApi,
  path: string,
  { since, signal }: { since: number; signal: AbortSignal },
  load: () => Promise<Reply>,
): Promise<Reply> {
  const owner = api.wraps ?? api;
  const byPath = answers.get(owner) ?? new Map<string, Answer>();
  answers.set(owner, byPath);
  for (;;) {
    let answer = byPath.get(path);
    if (!answer || answer.askedAt < since) {
      const own = (answer = { reply: load(), askedAt: performance.now(), signal });
      byPath.set(path, own);
      own.reply.catch(() => byPath.get(path) === own && byPath.delete(path));
    }
    try {
      return (await abortable(answer.reply, signal)) as Reply;
    } catch (error) {
      // That another caller has stopped is no failure of ours.
      if (signal.aborted || !answer.signal.aborted) throw error;
    }
  }
}
