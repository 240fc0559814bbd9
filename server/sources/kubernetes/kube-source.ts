import { z } from "zod";
import { isBefore } from "@/lib/util/revision";
import type { WatchConfig } from "@/server/config/config";
import { messageOf } from "@/server/util/errors";
import { parseJson, splitLines } from "@/server/util/parse";
import { deadline, scoped } from "@/server/util/signals";
import { giveWay, inSlices } from "@/server/util/steps";
import {
  HistoryLost,
  Refused,
  type Cursor,
  type Item,
  type Listing,
  type ListOptions,
  type Sink,
  type Source,
} from "../watch/source";
import type { KubeApi } from "./api";
import { discover, forgetDiscovery, type Resource } from "./discover";
import { assertOk, eventError, getJson } from "./responses";
import { summariseObject } from "./summarise-object";

const TIMING = {
  /**
   * Bookmarks are not promised, so a quiet stream looks just like a dead one. Each stream therefore
   * asks the server to end it after this long, and that clean end is the sign of life.
   */
  streamSeconds: 15,
  /** How long the server may send nothing after a small request. */
  answerMs: 8000,
  /** The same, for a page of a list. */
  pageMs: 30_000,
  /** The least. Audits are spread over as long again, so that a server does not get them all at once. */
  auditAfterOutageMs: 60_000,
};
const PAGE_SIZE = 500;
/** How many objects are read in one turn of the event loop. */
const SLICE = 200;
/** etcd stores at most 1.5 MiB an object by default, so a real event is far below this. */
export const MAX_EVENT_BYTES = 8 * 2 ** 20;
export const METADATA_ONLY =
  "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

const version = z.string().min(1);
const kubeObject = z.looseObject({
  metadata: z.looseObject({
    name: z.string(),
    namespace: z.string().optional(),
    uid: z.string().optional(),
    resourceVersion: z.string().default(""),
  }),
});
export type KubeObject = z.infer<typeof kubeObject>;

const listHead = z.object({
  metadata: z.object({ resourceVersion: version, continue: z.string().nullish() }),
});
const listPage = listHead.extend({ items: z.array(kubeObject).nullable() });

const watchEvent = z.discriminatedUnion("type", [
  z.object({
    type: z.enum(["ADDED", "MODIFIED", "DELETED"]),
    object: kubeObject.refine(({ metadata }) => metadata.resourceVersion !== ""),
  }),
  z.object({ type: z.literal("BOOKMARK"), object: listHead }),
  z.object({ type: z.literal("ERROR"), object: z.unknown() }),
]);

type Query = Record<string, string | number | undefined>;
type Known = ListOptions["known"];
export interface Selection extends Omit<WatchConfig, "id" | "page"> {
  /** Whether the summary of a Kubernetes Event keeps its message. */
  eventMessages?: boolean;
}

/** A Kubernetes collection. One object is a collection too, narrowed by a field selector. */
export class KubeSource implements Source<KubeObject> {
  readonly silenceLimitMs: number;
  readonly auditAfterOutageMs: number;
  readonly identitySurvivesRewind = true;
  private readonly timing: typeof TIMING;
  private resource: Resource | undefined;
  /** The cursor of the last list. A watch from it needs no check for a restore. */
  private justListed: Cursor | undefined;

  constructor(
    private readonly api: KubeApi,
    private readonly selection: Selection,
    timing: Partial<typeof TIMING> = {},
  ) {
    this.timing = { ...TIMING, ...timing };
    this.silenceLimitMs = this.timing.streamSeconds * 1000 + this.timing.answerMs + 2000;
    this.auditAfterOutageMs = this.timing.auditAfterOutageMs * (1 + Math.random());
  }

  /** The namespace that it is confined to. A resource that has none ignores the config's. */
  get namespace(): string | undefined {
    return this.resource?.namespaced && this.selection.namespace
      ? this.selection.namespace
      : undefined;
  }

  /** The items of a list come without it. */
  get apiVersion(): string | undefined {
    return this.resource?.root.replace(/^\/apis?\//, "");
  }

  list(signal: AbortSignal, { at, known }: ListOptions = {}): Promise<Listing<KubeObject>> {
    const when = at && { resourceVersion: at.revision, resourceVersionMatch: "Exact" };
    return this.withResource(signal, async (resource) => {
      if (at) await this.assertNotRewound(resource, at, signal);
      const listPages = (first: Query) => this.listPages(resource, first, known, signal);
      const listing = await listPages({ ...when, limit: PAGE_SIZE }).catch((error: unknown) => {
        // A `continue` token expired. Paging again could lose the same race; one list cannot.
        if (error instanceof HistoryLost && !at) return listPages({});
        throw error;
      });
      this.justListed = listing.cursor;
      return listing;
    });
  }

  watch(from: Cursor, sink: Sink<KubeObject>, signal: AbortSignal): Promise<void> {
    const fresh = from === this.justListed;
    this.justListed = undefined;
    return this.withResource(signal, async (resource) => {
      if (!fresh) await this.assertNotRewound(resource, from, signal);
      await scoped(signal, (scope) => this.stream(resource, from, sink, scope));
    });
  }

  private async listPages(resource: Resource, first: Query, known: Known, signal: AbortSignal) {
    const items: Item<KubeObject>[] = [];
    const tokens = new Set<string>();
    let store: string | undefined;
    let token: string | null | undefined;
    for (;;) {
      const query = token ? { limit: first.limit, continue: token } : first;
      const path = this.path(resource, { ...this.selectors(), ...query });
      const page = await getJson(this.api, path, listPage, {
        signal,
        patienceMs: this.timing.pageMs,
      });
      await inSlices(page.items ?? [], { size: SLICE, signal }, (object) => {
        items.push(this.toItem(resource, object, known));
      });
      token = page.metadata.continue;
      store ??= this.api.server;
      if (!token) return { cursor: { revision: page.metadata.resourceVersion, store }, items };
      if (tokens.has(token)) throw new Error("the server sends the same page again and again");
      tokens.add(token);
    }
  }

  /** After a restore, a watch from a version that no longer exists is accepted and stays silent. */
  private async assertNotRewound(resource: Resource, cursor: Cursor, signal: AbortSignal) {
    // With no selector the server reads one object; with one it may scan them all. The name stays,
    // because RBAC may allow only that name.
    const path = this.path(resource, { limit: 1, fieldSelector: this.nameSelector() });
    const options = { signal, patienceMs: this.timing.answerMs, accept: METADATA_ONLY };
    const now = (await getJson(this.api, path, listHead, options)).metadata.resourceVersion;
    const { server } = this.api;
    // A kubeconfig can be rewritten to name another cluster, whose versions mean something else.
    if (cursor.store !== undefined && server !== undefined && server !== cursor.store) {
      throw new HistoryLost("rewound", `the server is now ${server}, and was ${cursor.store}`);
    }
    if (!isBefore(now, cursor.revision)) return;
    const message = `the server is at version ${now}, behind the watch at ${cursor.revision}`;
    throw new HistoryLost("rewound", message);
  }

  private async stream(
    resource: Resource,
    from: Cursor,
    sink: Sink<KubeObject>,
    scope: AbortController,
  ): Promise<void> {
    const path = this.path(resource, {
      ...this.selectors(),
      watch: "true",
      resourceVersion: from.revision,
      allowWatchBookmarks: "true",
      timeoutSeconds: this.timing.streamSeconds,
    });
    const { answerMs } = this.timing;
    const opening = deadline(scope, answerMs, `no answer within ${answerMs / 1000} s`);
    const response = await this.api.get(path, { signal: scope.signal });
    await assertOk(response);
    clearTimeout(opening);
    sink.opened();

    const toItem = (object: KubeObject) => this.toItem(resource, object);
    let lines = 0;
    try {
      for await (const { text, terminated } of splitLines(response, MAX_EVENT_BYTES, oversized)) {
        if (text.trim() !== "") deliver(decode(text, terminated), sink, toItem);
        if (++lines % SLICE === 0) await giveWay(scope.signal);
      }
    } catch (error) {
      if (error !== response.errored) throw error;
      throw new Error(`the connection broke during the watch (${messageOf(error)})`, {
        cause: error,
      });
    }
    sink.confirmed();
  }

  private async withResource<Result>(
    signal: AbortSignal,
    work: (resource: Resource) => Promise<Result>,
  ): Promise<Result> {
    const options = { signal, patienceMs: this.timing.answerMs };
    try {
      return await work(
        (this.resource ??= await discover(this.api, this.selection.resource, options)),
      );
    } catch (error) {
      // A CRD was removed, or stopped serving this version. It may come back under another.
      if (this.resource && error instanceof Refused && error.reason === "not-found") {
        this.resource = undefined;
        forgetDiscovery(this.api);
      }
      throw error;
    }
  }

  private toItem({ kind, root }: Resource, object: KubeObject, known?: Known): Item<KubeObject> {
    const key = keyOf(object);
    const { resourceVersion: revision, uid: identity = "" } = object.metadata;
    const old = known?.get(key);
    // Some aggregated APIs give their objects no version.
    const isKnown = revision !== "" && old?.revision === revision && old.identity === identity;
    const group = /^\/apis\/([^/]+)/.exec(root)?.[1];
    const { eventMessages } = this.selection;
    const summary = isKnown ? old.summary : summariseObject(kind, object, { group, eventMessages });
    return { key, revision, identity, summary, value: object };
  }

  private selectors(): Query {
    const { labelSelector, fieldSelector } = this.selection;
    const fields = [this.nameSelector(), fieldSelector].filter(Boolean).join(",");
    return { labelSelector, fieldSelector: fields };
  }

  private nameSelector(): string | undefined {
    const { name } = this.selection;
    return name && `metadata.name=${name.replace(/[\\,=]/g, "\\$&")}`;
  }

  private path({ root, plural, namespaced }: Resource, query: Query): string {
    const { namespace } = this.selection;
    const scope = namespaced && namespace ? `/namespaces/${encodeURIComponent(namespace)}` : "";
    const search = new URLSearchParams();
    for (const [key, value] of Object.entries(query)) if (value) search.set(key, String(value));
    return `${root}${scope}/${encodeURIComponent(plural)}?${search.toString()}`;
  }
}

function oversized(): Error {
  return new HistoryLost("oversized", `an event is larger than ${MAX_EVENT_BYTES / 2 ** 20} MiB`);
}

function decode(line: string, terminated: boolean): z.infer<typeof watchEvent> {
  const event = watchEvent.safeParse(parseJson(line));
  if (event.success) return event.data;
  // A cut-off line comes again on the next stream. A whole one would fail again, for ever.
  if (!terminated) throw new Error("the watch ended in the middle of an event");
  const size = Buffer.byteLength(line);
  throw new HistoryLost(
    "undecodable",
    `the server sent a line of ${size} bytes that is not a watch event`,
  );
}

function deliver(
  event: z.infer<typeof watchEvent>,
  sink: Sink<KubeObject>,
  toItem: (object: KubeObject) => Item<KubeObject>,
) {
  if (event.type === "ERROR") throw eventError(event.object);
  const revision = event.object.metadata.resourceVersion;
  if (event.type === "BOOKMARK") sink.advanced(revision, []);
  else if (event.type === "DELETED") {
    sink.advanced(revision, [{ kind: "delete", key: keyOf(event.object), revision }]);
  } else sink.advanced(revision, [{ kind: "put", item: toItem(event.object) }]);
}

function keyOf({ metadata: { namespace, name } }: KubeObject): string {
  return namespace ? `${namespace}/${name}` : name;
}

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
