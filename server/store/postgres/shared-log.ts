import type { Mark } from "../journal";
import { BULK_MS, type Database } from "./database";
import { refuseNewer } from "./schema";

/** A lease that has not been renewed for so long may be taken. */
export const LEASE_MS = 6000;
/** A replica that has not said that it is there for so long is not listed. */
const PRESENT = "interval '5 s'";
const BRIEF_MS = 60_000;
const PAGE = { rows: 1000, bytes: 256 * 1024 };
const DROPPED_AT_A_TIME = 5000;
/** The slowest link that an append is given time for. */
const BYTES_PER_MS = 1000;

/** How everything that is shared stands, in one snapshot. */
export interface Standing {
  epoch: number;
  /** Absent once the lease has run out, or been given up. */
  leader: string | null;
  /** Since the last append, by PostgreSQL's clock. Taking the lease vouches for nothing. */
  ageMs: number;
  /** The end of the log, and its last event. */
  position: number;
  seq: number;
  /** The last moment that a leader has vouched for. */
  aliveAt: number | null;
  isMigrating: boolean;
  /** The version of each list. */
  lists: Record<string, string>;
  replicas: Presence[];
  /** The newest call that waits for a leader. */
  lastCall: number | null;
}

export interface Presence {
  id: string;
  version: string;
  /** Where the other replicas reach it, as `host:port`. */
  address: string;
}

/** Where the holder of the lease writes next. */
export interface Lease {
  epoch: number;
  position: number;
}

export interface Append {
  /** The last event, with these. */
  last: Mark;
  aliveAt: number;
  /** Kept as long as the history. */
  kept?: Buffer;
  /** Kept for a minute. */
  brief?: Buffer;
}

export interface SharedCheckpoint extends Mark {
  /** Of the entry that it follows. */
  position: number;
}

const LIVE = `holder IS NOT NULL AND renewed_at > now() - interval '${LEASE_MS} ms'`;

/**
 * The lease, the log and its checkpoints. The lease's row also holds the end of the log, so taking
 * the lease and appending are updates of one row, and PostgreSQL puts them in one order.
 */
export class SharedLog {
  constructor(readonly db: Database) {}

  async standing(): Promise<Standing> {
    const row = await this.db.row<Standing & { schema: number }>(
      `SELECT epoch, CASE WHEN ${LIVE} THEN holder END AS leader, position, seq,
         (extract(epoch FROM now() - appended_at) * 1000)::bigint AS "ageMs",
         alive_at AS "aliveAt", is_migrating AS "isMigrating",
         (SELECT max(version) FROM watchglass_schema) AS schema,
         (SELECT coalesce(json_object_agg(name, version), '{}') FROM watchglass_lists) AS lists,
         (SELECT coalesce(json_agg(present ORDER BY id), '[]') FROM (
           SELECT id, version, address FROM watchglass_replicas WHERE seen_at > now() - ${PRESENT}
         ) present) AS replicas,
         (SELECT max(id) FROM watchglass_calls WHERE taken_in IS NULL) AS "lastCall"
       FROM watchglass_lease`,
    );
    if (!row) throw new Error(`${this.db.name}: the row of watchglass_lease has been deleted`);
    refuseNewer(this.db, row.schema);
    return row;
  }

  async sayPresent({ id, version, address }: Presence): Promise<void> {
    await this.db.rows(
      `INSERT INTO watchglass_replicas VALUES ($1, $2, $3, now())
       ON CONFLICT (id) DO UPDATE SET seen_at = now()`,
      [id, version, address],
    );
  }

  /** Only someone who has read the log to its end can take the lease, and only while it is free. */
  claim(holder: string, position: number, { isMigrating = false } = {}) {
    return this.db.row<Lease & { aliveAt: number | null }>(
      `UPDATE watchglass_lease
       SET epoch = epoch + 1, holder = $1, renewed_at = now(), is_migrating = $3
       WHERE position = $2 AND (holder = $1 OR NOT (${LIVE})) AND ($3 OR NOT is_migrating)
       RETURNING epoch, position, alive_at AS "aliveAt"`,
      [holder, position, isMigrating],
    );
  }

  /** Gives up the lease, if it is ours, and leaves the list of replicas. */
  async leave(holder: string): Promise<void> {
    await this.db.rows(
      `WITH gone AS (DELETE FROM watchglass_replicas WHERE id = $1)
       UPDATE watchglass_lease SET holder = NULL, is_migrating = false WHERE holder = $1`,
      [holder],
    );
  }

  /**
   * Appends and renews the lease, or gives nothing if the epoch is over. After an error it may be
   * called again with the same arguments: what had arrived is not added twice.
   */
  async append(lease: Lease, { last, aliveAt, kept, brief }: Append): Promise<Lease | undefined> {
    const next = { epoch: lease.epoch, position: lease.position + ((kept ?? brief) ? 2 : 0) };
    const renewed = await this.db.row(
      `WITH renewed AS (
         UPDATE watchglass_lease SET position = $3, seq = $4, alive_at = $6, renewed_at = now(),
           appended_at = now(), bytes = bytes + coalesce(octet_length($7::bytea) + 100, 0)
         WHERE epoch = $1 AND position = $2 AND holder IS NOT NULL RETURNING 1
       ), added AS (
         INSERT INTO watchglass_log SELECT $2 + step, $1, $4, at, is_brief, body
         FROM renewed, (VALUES (1, $5::bigint, false, $7), (2, $6, true, $8::bytea))
           AS entry (step, at, is_brief, body)
         WHERE body IS NOT NULL
       ) SELECT 1 FROM renewed`,
      [lease.epoch, lease.position, next.position, last.seq, last.at, aliveAt, kept, brief],
      LEASE_MS / 2 + (kept?.length ?? 0) / BYTES_PER_MS,
    );
    const isThere =
      renewed ??
      (await this.db.row(
        "SELECT 1 FROM watchglass_lease WHERE epoch = $1 AND position = $2 AND holder IS NOT NULL",
        [next.epoch, next.position],
      ));
    return isThere ? next : undefined;
  }

  /**
   * Makes an append's writes and undoes them. Its 64 KiB do not compress, so that it needs more room
   * than a full disk has left in a page.
   */
  async rehearseAppend(): Promise<void> {
    await this.db.rows(
      `DO $$ BEGIN
         UPDATE watchglass_lease SET position = position;
         INSERT INTO watchglass_log SELECT -1, 0, 0, 0, false,
           string_agg(uuid_send(gen_random_uuid()), '') FROM generate_series(1, 4096);
         RAISE SQLSTATE 'WG000';
       EXCEPTION WHEN SQLSTATE 'WG000' THEN NULL;
       END $$`,
    );
  }

  /** A page of the entries in a range of positions, of which the first is exclusive. */
  read(after: number, through: number): Promise<{ position: number; body: Buffer }[]> {
    return this.db.rows(
      `SELECT position, body FROM (
         SELECT *, sum(octet_length(body)) OVER (ORDER BY position) - octet_length(body) AS before
         FROM (SELECT position, body FROM watchglass_log WHERE position > $1 AND position <= $2
               ORDER BY position LIMIT ${PAGE.rows}) page
       ) sized WHERE before < ${PAGE.bytes} ORDER BY position`,
      [after, through],
      LEASE_MS,
    );
  }

  /** The entry that ends with this very event, and not with one of its number in another history. */
  async positionOf({ seq, at }: Mark): Promise<number | undefined> {
    const found = await this.db.row<{ position: number; at: number }>(
      `SELECT position, at FROM watchglass_log WHERE seq = $1 AND NOT is_brief
       ORDER BY position LIMIT 1`,
      [seq],
    );
    return found?.at === at ? found.position : undefined;
  }

  async addCheckpoint({ seq, at, position }: SharedCheckpoint, body: Buffer): Promise<void> {
    await this.db.rows(
      `INSERT INTO watchglass_checkpoints SELECT $1, $2, $3, bytes, $4 FROM watchglass_lease
       ON CONFLICT DO NOTHING`,
      [seq, at, position, body],
      BULK_MS,
    );
  }

  /** For a log with no entries, which is about to be given another beginning. */
  async dropCheckpoints(): Promise<void> {
    await this.db.rows("DELETE FROM watchglass_checkpoints");
  }

  /** The newest checkpoint at or before an event. */
  checkpointUpTo(seq = Number.MAX_SAFE_INTEGER): Promise<SharedCheckpoint | undefined> {
    return this.db.row(
      `SELECT seq, at, position FROM watchglass_checkpoints WHERE seq <= $1
       ORDER BY seq DESC LIMIT 1`,
      [seq],
    );
  }

  async checkpointBody({ seq }: Mark): Promise<Buffer> {
    const text = "SELECT body FROM watchglass_checkpoints WHERE seq = $1";
    const found = await this.db.row<{ body: Buffer }>(text, [seq], BULK_MS);
    if (!found) throw new Error(`${this.db.name}: a checkpoint was dropped while it was read`);
    return found.body;
  }

  /**
   * Drops what the limits do not allow, from checkpoint to checkpoint. The last always stays. Age
   * goes by the slower of our clock and PostgreSQL's, so that one wrong clock cannot age it all.
   */
  async prune(now: number, limits: { retention: number; maxSize: number }): Promise<void> {
    const run = (text: string, ...values: unknown[]) => this.db.rows(text, values, BULK_MS);
    await run("DELETE FROM watchglass_log WHERE is_brief AND at < $1", now - BRIEF_MS);
    await run("DELETE FROM watchglass_replicas WHERE seen_at < now() - interval '1 min'");
    await run("DELETE FROM watchglass_calls WHERE made_at < now() - interval '1 min'");
    await run(
      `WITH sized AS (
         SELECT seq, at, (SELECT bytes FROM watchglass_lease) - bytes_before
           + sum(octet_length(body)) OVER (ORDER BY seq DESC) AS size
         FROM watchglass_checkpoints
       ) DELETE FROM watchglass_checkpoints WHERE seq < (
         SELECT greatest(
           max(seq) FILTER (WHERE at <= least($1, extract(epoch FROM now()) * 1000) - $2),
           coalesce(min(seq) FILTER (WHERE size <= $3), max(seq))
         ) FROM sized
       )`,
      ...[now, limits.retention, limits.maxSize],
    );
    const some = `DELETE FROM watchglass_log WHERE position IN (
      SELECT position FROM watchglass_log
      WHERE position < (SELECT min(position) FROM watchglass_checkpoints)
      ORDER BY position LIMIT ${DROPPED_AT_A_TIME}
    ) RETURNING 1`;
    while ((await run(some)).length === DROPPED_AT_A_TIME);
  }
}
