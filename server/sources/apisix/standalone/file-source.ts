import { hash } from "node:crypto";
import { stat } from "node:fs/promises";
import { isSameVersion, type KnownObject } from "@/server/queries/diff";
import { versionOf } from "@/server/sources/kubernetes/credentials/tracked-files";
import type {
  Cursor,
  Item,
  Listing,
  ListOptions,
  Sink,
  Source,
  Update,
} from "@/server/sources/watch/source";
import { pause } from "@/server/util/signals";
import { inSlices } from "@/server/util/steps";
import { summariseApisix } from "../summarise-apisix";
import { readObjects } from "./read-objects";

/** A standalone gateway's keys, and so its checkers' names, have no prefix. */
export const NO_PREFIX = "/";

const TIMING = {
  pollMs: 250,
  /** How long a file may be missing or half written before the watch says so. */
  graceMs: 10_000,
  /** How soon a file that could not be read is tried again, though it has not changed. */
  retryMs: 30_000,
};
const SLICE = 200;

/**
 * A standalone gateway's file, as a store whose revision is the file's time of change in seconds.
 * It polls, because `fs.watch` loses a file that is replaced by a rename or a ConfigMap's symlink swap.
 */
export class FileSource implements Source<Buffer> {
  readonly silenceLimitMs = 30_000;
  readonly auditAfterOutageMs = Infinity;
  readonly identitySurvivesRewind = true;
  private readonly timing: typeof TIMING;
  private revision = 0;
  /** Of the file when it was last read whole, and when it last could not be. */
  private version: string | undefined;
  private failed: { version: string; at: number; error: unknown } | undefined;

  /** `known` gives what the watch holds now. A file does not say which of its objects changed. */
  constructor(
    private readonly file: string,
    private readonly known: () => ReadonlyMap<string, KnownObject> | undefined,
    timing: Partial<typeof TIMING> = {},
  ) {
    this.timing = { ...TIMING, ...timing };
  }

  async list(
    signal: AbortSignal,
    { at, onRead }: ListOptions<Buffer> = {},
  ): Promise<Listing<Buffer>> {
    if (at) this.revision = Number(at.revision);
    await this.untilWorthTrying(signal);
    const { items, revision } = await this.read(signal);
    if (onRead) await inSlices(items, { size: SLICE, signal }, onRead);
    return { cursor: { revision }, items };
  }

  async watch(from: Cursor, sink: Sink<Buffer>, signal: AbortSignal): Promise<void> {
    this.revision = Number(from.revision);
    const follow = async () => {
      const before = String(this.revision);
      const { revision, updates } = await this.read(signal);
      if (revision !== before) sink.advanced(revision, updates);
    };
    await this.untilWorthTrying(signal);
    if ((await versionOf(this.file)) !== this.version) await follow();
    sink.opened();

    let soundAt = performance.now();
    for (;;) {
      await pause(this.timing.pollMs, signal);
      signal.throwIfAborted();
      const version = await versionOf(this.file);
      if (version !== this.version && version !== this.failed?.version) {
        await follow().catch((error: unknown) => {
          if (error !== this.failed?.error) throw error;
        });
      }
      if (!this.failed) soundAt = performance.now();
      else if (performance.now() - soundAt > this.timing.graceMs) throw this.failed.error;
      sink.confirmed();
    }
  }

  /** Each failed attempt is an event, and the same file would fail in the same way. */
  private async untilWorthTrying(signal: AbortSignal): Promise<void> {
    const { version, at = -Infinity } = this.failed ?? {};
    while (
      performance.now() - at < this.timing.retryMs &&
      (await versionOf(this.file)) === version
    ) {
      await pause(this.timing.pollMs, signal);
      signal.throwIfAborted();
    }
  }

  private async readWhole(signal: AbortSignal) {
    const version = await versionOf(this.file);
    try {
      const objects = await readObjects(this.file, signal);
      const { mtimeMs } = await stat(this.file);
      // A file that is written over in place may have a new start and its old end.
      if ((await versionOf(this.file)) !== version)
        throw new Error(`${this.file} is being written`);
      this.version = version;
      this.failed = undefined;
      return { objects, changedAt: Math.floor(mtimeMs / 1000) };
    } catch (error) {
      this.version = undefined;
      this.failed = { version, at: performance.now(), error };
      throw error;
    }
  }

  private async read(signal: AbortSignal) {
    const { objects, changedAt } = await this.readWhole(signal);
    const known = this.known() ?? new Map<string, KnownObject>();
    const next = Math.max(this.revision + 1, changedAt);
    const revision = String(next);
    const items: Item<Buffer>[] = [];
    const updates = [...known.keys()]
      .filter((key) => !objects.has(key))
      .map((key): Update<Buffer> => ({ kind: "delete", key, revision }));

    await inSlices(objects, { size: SLICE, signal }, ([key, json]) => {
      const value = Buffer.from(json);
      const old = known.get(key);
      const fingerprint = hash("sha1", value, "base64");
      const summary =
        old?.fingerprint === fingerprint ? old.summary : summariseApisix(key, NO_PREFIX, value);
      const item = {
        key,
        revision: old?.revision ?? revision,
        identity: key,
        fingerprint,
        summary,
        value,
      };
      if (!old || !isSameVersion(old, item)) {
        item.revision = revision;
        updates.push({ kind: "put", item });
      }
      items.push(item);
    });
    if (updates.length > 0 || changedAt > this.revision || this.revision === 0)
      this.revision = next;
    return { items, updates, revision: String(this.revision) };
  }
}
