import { z } from "zod";
import { isBefore } from "@/lib/util/revision";
import { lenient } from "@/server/util/parse";
import { pause, scoped } from "@/server/util/signals";
import { HistoryLost, type Cursor } from "../watch/source";
import type { KubeApi } from "./api";
import type { Resource } from "./discover";
import { isEvents, metadataAs, nameSelector, pathOf } from "./paths";
import { getJson } from "./responses";

/** A list of one name is one read of etcd and one seat at the server, where `limit=1` may be ten. */
const ANY_OBJECT = { namespace: "default", name: "watchglass-version-check" };

/** Another watch's read may hang, as on an aggregated API that is down, and meanwhile we have no stream. */
const SHARED_READ_MS = 1000;

const listHead = z.object({ metadata: z.object({ resourceVersion: lenient(z.string().min(1)) }) });

/** The version that a store was last seen to have reached, and a read of it that is under way. */
class StoreVersion {
  seen = { version: "", at: -Infinity };
  reading: Promise<unknown> | undefined;

  note(version: string | undefined): void {
    if (version !== undefined) this.seen = { version, at: performance.now() };
  }
}

/** A cluster's versions are those of one etcd, so what one watch sees spares the others a request. */
const byApi = new WeakMap<KubeApi, StoreVersion>();

/** After a restore, a watch from a version that no longer exists is accepted and stays silent. */
export class RestoreCheck {
  private readonly mainStore: StoreVersion;
  /** Events are often kept in an etcd of their own. */
  private readonly eventStore = new StoreVersion();

  constructor(
    private readonly api: KubeApi,
    /** RBAC may allow no other namespace or name than these. */
    private readonly scope: { namespace?: string; name?: string },
    private readonly timing: { answerMs: number; versionHoldsMs: number },
  ) {
    this.mainStore = byApi.get(api) ?? new StoreVersion();
    byApi.set(api, this.mainStore);
  }

  /** A change has come. A bookmark is no evidence: the server's cache outlives a restore. */
  saw(resource: Resource, version: string): void {
    this.storeOf(resource).note(version);
  }

  /** Throws if the store is behind the cursor. Gives the store's version, where that can be told. */
  async check(resource: Resource, cursor: Cursor, signal: AbortSignal) {
    const store = this.storeOf(resource);
    const { namespace = "", name = ANY_OBJECT.name } = this.scope;
    const one = { namespace: namespace || ANY_OBJECT.namespace, name };
    const reading = this.read(resource, one, signal).then((version) => {
      store.note(version);
      return version;
    });
    const shared = (store.reading = reading.catch(() => undefined));
    const head = await reading.finally(() => {
      if (store.reading === shared) store.reading = undefined;
    });
    this.assertSameServer(cursor);
    if (head === undefined || !isBefore(head, cursor.revision)) return head;

    // An aggregated API may give a list the version of its newest item, so an empty one proves nothing.
    const now = await this.read(resource, this.scope, signal);
    if (now === undefined || !isBefore(now, cursor.revision)) return undefined;
    const message = `the server is at version ${now}, behind the watch at ${cursor.revision}`;
    throw new HistoryLost("rewound", message);
  }

  /** Like `check`, unless the store has just been seen at the cursor or beyond. */
  async checkUnlessSeen(resource: Resource, cursor: Cursor, signal: AbortSignal) {
    const store = this.storeOf(resource);
    const isSeen = () => {
      const { version, at } = store.seen;
      const isRecent = performance.now() - at < this.timing.versionHoldsMs;
      return isRecent && !isBefore(version, cursor.revision);
    };
    // Watches that began together renew together, so the first asks and the rest wait for it.
    if (store.reading && !isSeen()) {
      await scoped(signal, (scope) =>
        Promise.race([store.reading, pause(SHARED_READ_MS, scope.signal)]),
      );
    }
    return isSeen() ? undefined : this.check(resource, cursor, signal);
  }

  /** A kubeconfig can be rewritten to name another cluster, whose versions mean something else. */
  assertSameServer({ store }: Cursor): void {
    const { server } = this.api;
    if (store === undefined || server === undefined || server === store) return;
    throw new HistoryLost("rewound", `the server is now ${server}, and was ${store}`);
  }

  private storeOf(resource: Resource): StoreVersion {
    return isEvents(resource) ? this.eventStore : this.mainStore;
  }

  private async read(resource: Resource, scope: RestoreCheck["scope"], signal: AbortSignal) {
    const query = { limit: 1, fieldSelector: nameSelector(scope.name) };
    const accept = metadataAs("PartialObjectMetadataList");
    const options = { signal, accept, patienceMs: this.timing.answerMs };
    const path = pathOf(resource, scope.namespace, query);
    return (await getJson(this.api, path, listHead, options)).metadata.resourceVersion;
  }
}
