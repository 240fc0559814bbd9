import { checkSpec } from "@/server/probing/active-check";
import { readNodes } from "@/server/probing/plan-upstream";
import { locate, parseObject, type ApisixObject } from "@/server/sources/apisix/apisix-object";
import { EtcdSource } from "@/server/sources/etcd/etcd-source";
import { HistoryLost, type Cursor, type Item, type Sink } from "@/server/sources/watch/source";
import { pause } from "@/server/util/signals";
import type { ModelUpstream } from "./model-checker";

const RETRY_MS = 500;

export interface ConfigListener {
  /** The watch delivered a write to this key, or its deletion. */
  changed: (key: string) => void;
  /** The watch lost its history, and everything has been read again. */
  resynced: () => void;
}

/** A model gateway's copy of the routes and upstreams in etcd, kept by a watch of its own. */
export class ModelConfig {
  isLive = false;
  private readonly objects = new Map<string, ApisixObject>();
  /** Of the values that it has accepted. */
  private readonly revisions = new Map<string, number>();
  private readonly source: EtcdSource;

  /** `prefix` ends in a slash. */
  constructor(
    endpoint: string,
    private readonly prefix: string,
  ) {
    this.source = new EtcdSource({ endpoints: [endpoint], prefix });
  }

  /** The key of the upstream that serves this exact URI. */
  route(uri: string): string | undefined {
    const id = [...this.objects.values()].find((object) => object.uri === uri)?.upstream_id;
    return id === undefined ? undefined : `${this.prefix}upstreams/${id}`;
  }

  upstream(key: string): ModelUpstream | undefined {
    const upstream = this.objects.get(key)?.upstream;
    const active = upstream?.checks?.active;
    return active && { nodes: readNodes(upstream).nodes, check: checkSpec(active) };
  }

  checkedKeys(): string[] {
    return [...this.objects.keys()].filter((key) => this.upstream(key));
  }

  /** The highest revision among the objects of a kind that it holds, so a deletion can lower it. */
  indexOf(kind: string): number {
    const own = new RegExp(`^${kind}/[^/]+$`);
    const held = [...this.revisions].filter(([key]) => own.test(key.slice(this.prefix.length)));
    return Math.max(0, ...held.map(([, revision]) => revision));
  }

  async follow(listener: ConfigListener, signal: AbortSignal): Promise<void> {
    let cursor: Cursor | undefined;
    let hasListed = false;
    const sink: Sink<Buffer> = {
      opened: () => (this.isLive = true),
      receiving: () => undefined,
      confirmed: () => undefined,
      advanced: (revision, updates) => {
        cursor = { ...cursor, revision };
        for (const update of updates) {
          if (update.kind === "put") this.put(update.item);
          else for (const held of [this.objects, this.revisions]) held.delete(update.key);
          listener.changed(update.kind === "put" ? update.item.key : update.key);
        }
      },
    };

    while (!signal.aborted) {
      try {
        if (!cursor) {
          cursor = await this.list(signal);
          if (hasListed) listener.resynced();
          hasListed = true;
        }
        await this.source.watch(cursor, sink, signal);
      } catch (error) {
        if (error instanceof HistoryLost) cursor = undefined;
      }
      this.isLive = false;
      await pause(RETRY_MS, signal);
    }
  }

  private async list(signal: AbortSignal): Promise<Cursor> {
    const { cursor, items } = await this.source.list(signal);
    this.objects.clear();
    this.revisions.clear();
    for (const item of items) this.put(item);
    return cursor;
  }

  private put({ key, value, revision }: Item<Buffer>): void {
    const kind = locate(key, this.prefix)?.kind;
    const parsed = kind && parseObject(kind, value);
    if (parsed?.valid) this.objects.set(key, parsed.object);
    if (parsed?.valid !== false) this.revisions.set(key, Number(revision));
  }
}
