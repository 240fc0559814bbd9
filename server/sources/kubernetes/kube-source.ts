import { z } from "zod";
import { isBefore } from "@/lib/util/revision";
import type { WatchConfig } from "@/server/config/config";
import type { KnownObject } from "@/server/queries/diff";
import { messageOf } from "@/server/util/errors";
import { parseJson, splitLines } from "@/server/util/parse";
import { deadline, scoped } from "@/server/util/signals";
import { giveWay } from "@/server/util/steps";
import {
  HistoryLost,
  Refused,
  type Cursor,
  type Item,
  type Listing,
  type ListOptions,
  type Sink,
  type Source,
  type Versions,
} from "../watch/source";
import type { KubeApi } from "./api";
import { discover, forgetDiscovery, type Resource } from "./discover";
import { VERSIONS_ONLY } from "./metadata-list";
import { isEvents, metadataAs, nameSelector, pathOf, type Query } from "./paths";
import { readList } from "./read-list";
import { assertOk, eventError } from "./responses";
import { RestoreCheck } from "./restore-check";
import { SharedParts } from "./shared-parts";
import { summariseObject } from "./summarise-object";

const TIMING = {
  /**
   * Bookmarks are not promised, so a quiet stream looks just like a dead one. Each stream therefore
   * asks the server to end it after this long, and that clean end is the sign of life.
   */
  streamSeconds: 15,
  /** How long the server may send nothing after a small request. A busy one queues it for up to 15 s. */
  answerMs: 17_000,
  /** The same, for a page of a list. */
  pageMs: 30_000,
  /** How long a version of the store spares a check for a restore. With one stream more, under 30 s. */
  versionHoldsMs: 7000,
  /** The least. Audits are spread over as long again, so that a server does not get them all at once. */
  auditAfterOutageMs: 60_000,
};
/** A stream is overdue this long after its time, and never before the second. */
const SILENCE = { beyondStreamMs: 5000, leastMs: 25_000 };
const PAGE_SIZE = 500;
/** How many events are read in one turn of the event loop. */
const SLICE = 200;
/** etcd stores at most 1.5 MiB an object by default, so a real event is far below this. */
export const MAX_EVENT_BYTES = 8 * 2 ** 20;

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

const bookmark = z.object({ metadata: z.object({ resourceVersion: version }) });

const watchEvent = z.discriminatedUnion("type", [
  z.object({
    type: z.enum(["ADDED", "MODIFIED", "DELETED"]),
    object: kubeObject.refine(({ metadata }) => metadata.resourceVersion !== ""),
  }),
  z.object({ type: z.literal("BOOKMARK"), object: bookmark }),
  z.object({ type: z.literal("ERROR"), object: z.unknown() }),
]);

type Known = ListOptions["known"];
export interface Selection extends Omit<WatchConfig, "id" | "page"> {
  /** Whether the summary of a Kubernetes Event keeps its message. */
  eventMessages?: boolean;
  /** Unless it is set, only the metadata of Secrets is asked for. */
  withSecretData?: boolean;
}

/** A Kubernetes collection. One object is a collection too, narrowed by a field selector. */
export class KubeSource implements Source<KubeObject> {
  readonly silenceLimitMs: number;
  readonly auditAfterOutageMs: number;
  readonly identitySurvivesRewind = true;
  private readonly timing: typeof TIMING;
  private resource: Resource | undefined;
  private readonly parts = new SharedParts();
  /** The cursor of the last list. A watch from it needs no check for a restore. */
  private justListed: Cursor | undefined;
  /** The last stream ran for its whole time, so the server has not restarted since the one before. */
  private isRenewal = false;
  private readonly restores: RestoreCheck;

  constructor(
    private readonly api: KubeApi,
    private readonly selection: Selection,
    timing: Partial<typeof TIMING> = {},
  ) {
    this.timing = { ...TIMING, ...timing };
    this.silenceLimitMs = Math.max(
      this.timing.streamSeconds * 1000 + SILENCE.beyondStreamMs,
      SILENCE.leastMs,
    );
    this.restores = new RestoreCheck(api, selection, this.timing);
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

  list(signal: AbortSignal, options: ListOptions<KubeObject> = {}): Promise<Listing<KubeObject>> {
    const { at, known, onRead } = options;
    return this.withResource(signal, async (resource) => {
      if (at) await this.restores.check(resource, at, signal);
      const accept = this.isMetadataOnly(resource)
        ? metadataAs("PartialObjectMetadataList")
        : undefined;
      const listing = await this.listAll(resource, { at, accept, signal }, (object) => {
        const item = this.toItem(resource, object, known);
        onRead?.(item);
        return item;
      });
      this.justListed = listing.cursor;
      return listing;
    });
  }

  versions(signal: AbortSignal): Promise<Versions> {
    return this.withResource(signal, (resource) =>
      this.listAll(resource, { accept: VERSIONS_ONLY, signal }, versionOf),
    );
  }

  watch(from: Cursor, sink: Sink<KubeObject>, signal: AbortSignal): Promise<void> {
    const { isRenewal } = this;
    const isFresh = from === this.justListed;
    this.justListed = undefined;
    this.isRenewal = false;
    return this.withResource(signal, async (resource) => {
      const check = isRenewal ? "checkUnlessSeen" : "check";
      const head = isFresh ? undefined : await this.restores[check](resource, from, signal);
      const { events, ranWhole } = await scoped(signal, (scope) =>
        this.stream(resource, from, sink, scope),
      );
      this.isRenewal = ranWhole;
      // Events get no bookmarks, so each stream would make etcd replay more of its history than the
      // last. One that stayed empty for its whole time had nothing up to where the store stood before.
      const wasEmpty = isRenewal && ranWhole && events === 0;
      if (isEvents(resource) && wasEmpty && head && isBefore(from.revision, head))
        sink.advanced(head, []);
      sink.confirmed();
    });
  }

  private async listAll<Entry>(
    resource: Resource,
    { at, accept, signal }: { at?: Cursor; accept?: string; signal: AbortSignal },
    toEntry: (object: KubeObject) => Entry,
  ) {
    const options = { signal, accept, patienceMs: this.timing.pageMs };
    const listPages = async (first: Query) => {
      const items: Entry[] = [];
      const take = (object: KubeObject) => void items.push(toEntry(object));
      const tokens = new Set<string>();
      let store: string | undefined;
      for (let query = first; ;) {
        const path = pathOf(resource, this.selection.namespace, { ...this.selectors(), ...query });
        const page = await readList(this.api, path, options, { schema: kubeObject, take });
        const { resourceVersion: revision, continue: token } = page;
        assertOneCluster(revision);
        store ??= this.api.server;
        if (!token) return { cursor: { revision, store }, items };
        if (tokens.has(token)) throw new Error("the server sends the same page again and again");
        tokens.add(token);
        query = { limit: first.limit, continue: token };
      }
    };
    const when = at && { resourceVersion: at.revision, resourceVersionMatch: "Exact" };
    return listPages({ ...when, limit: PAGE_SIZE }).catch((error: unknown) => {
      // A `continue` token expired. Paging again could lose the same race; one list cannot.
      // An audit can wait for its next turn.
      if (error instanceof HistoryLost && !at && accept !== VERSIONS_ONLY) return listPages({});
      throw error;
    });
  }

  private async stream(
    resource: Resource,
    from: Cursor,
    sink: Sink<KubeObject>,
    scope: AbortController,
  ) {
    const { answerMs, streamSeconds } = this.timing;
    const path = pathOf(resource, this.selection.namespace, {
      ...this.selectors(),
      watch: "true",
      resourceVersion: from.revision,
      allowWatchBookmarks: "true",
      timeoutSeconds: streamSeconds,
    });
    const askedAt = performance.now();
    const opening = deadline(scope, answerMs, `no answer within ${answerMs / 1000} s`);
    const accept = this.isMetadataOnly(resource) ? metadataAs("PartialObjectMetadata") : undefined;
    const response = await this.api.get(path, { signal: scope.signal, accept });
    this.restores.assertSameServer(from);
    await assertOk(response);
    clearTimeout(opening);
    sink.opened();

    const toItem = (object: KubeObject) => this.toItem(resource, object);
    let events = 0;
    try {
      for await (const { text, terminated } of splitLines(response, MAX_EVENT_BYTES, oversized)) {
        if (text.trim() === "") continue;
        const event = decode(text, terminated);
        if (event.type === "ERROR") throw eventError(event.object);
        if (event.type !== "BOOKMARK")
          this.restores.saw(resource, event.object.metadata.resourceVersion);
        deliver(event, sink, toItem);
        if (++events % SLICE === 0) await giveWay(scope.signal);
      }
    } catch (error) {
      if (error !== response.errored) throw error;
      throw new Error(`the connection broke during the watch (${messageOf(error)})`, {
        cause: error,
      });
    }
    return { events, ranWhole: performance.now() - askedAt >= streamSeconds * 1000 };
  }

  private isMetadataOnly({ root, plural }: Resource): boolean {
    return !this.selection.withSecretData && root === "/api/v1" && plural === "secrets";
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
    const { key, revision, identity } = versionOf(object);
    const old = known?.get(key);
    // Some aggregated APIs give their objects no version.
    const isKnown = revision !== "" && old?.revision === revision && old.identity === identity;
    const group = /^\/apis\/([^/]+)/.exec(root)?.[1];
    const { eventMessages } = this.selection;
    const summary = isKnown
      ? old.summary
      : this.parts.share(summariseObject(kind, object, { group, eventMessages }));
    return { key, revision, identity, summary, value: object };
  }

  private selectors(): Query {
    const { name, labelSelector, fieldSelector } = this.selection;
    const fields = [nameSelector(name), fieldSelector].filter(Boolean).join(",");
    return { labelSelector, fieldSelector: fields };
  }
}

const versionsByCluster = z.record(z.string(), z.string());

/**
 * Karmada's search proxy gives an object one version in a list and another in a watch, and two
 * members' objects one name. Its lists' versions are those of all members, as JSON in base64.
 */
function assertOneCluster(listVersion: string): void {
  const decoded = parseJson(Buffer.from(listVersion, "base64url").toString());
  if (!versionsByCluster.safeParse(decoded).success) return;
  throw new Refused(
    "invalid",
    "this is Karmada's search proxy, which merges several clusters into one list. Their objects " +
      "cannot be followed apart there: list each member as a cluster of its own",
  );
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
  event: Exclude<z.infer<typeof watchEvent>, { type: "ERROR" }>,
  sink: Sink<KubeObject>,
  toItem: (object: KubeObject) => Item<KubeObject>,
) {
  const revision = event.object.metadata.resourceVersion;
  if (event.type === "BOOKMARK") sink.advanced(revision, []);
  else if (event.type === "DELETED") {
    sink.advanced(revision, [{ kind: "delete", key: keyOf(event.object), revision }]);
  } else sink.advanced(revision, [{ kind: "put", item: toItem(event.object) }]);
}

function keyOf({ metadata: { namespace, name } }: KubeObject): string {
  // Joined, and so one flat text. A template would keep both parts beside the whole.
  return namespace ? [namespace, name].join("/") : name;
}

function versionOf(object: KubeObject): KnownObject {
  const { resourceVersion: revision, uid: identity = "" } = object.metadata;
  return { key: keyOf(object), revision, identity };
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
