import { HistoryRefused } from "../migrate";
import { BULK_MS, type Database } from "./database";

const OLDEST_SERVER = 14;
/** "WGLS". Replicas that start together take turns at the migrations. */
const LOCK = 0x57474c53;

/**
 * Step N takes the schema from version N to N + 1. A released step never changes. Bodies are
 * gzipped JSON, so a change that an older release would misread needs a step too. A `bigint` time
 * is history's, in epoch ms. A `timestamptz` is PostgreSQL's own, by which alone a lease runs out.
 */
const MIGRATIONS = [
  `CREATE TABLE watchglass_lease (
     only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
     epoch bigint NOT NULL DEFAULT 0,
     holder text,
     renewed_at timestamptz NOT NULL DEFAULT 'epoch',
     appended_at timestamptz NOT NULL DEFAULT 'epoch',
     position bigint NOT NULL DEFAULT 0,
     seq bigint NOT NULL DEFAULT 0,
     bytes bigint NOT NULL DEFAULT 0,
     alive_at bigint,
     is_migrating boolean NOT NULL DEFAULT false
   );
   INSERT INTO watchglass_lease DEFAULT VALUES;

   CREATE TABLE watchglass_log (
     position bigint PRIMARY KEY, epoch bigint NOT NULL, seq bigint NOT NULL, at bigint NOT NULL,
     is_brief boolean NOT NULL, body bytea NOT NULL
   );
   CREATE INDEX watchglass_log_by_seq ON watchglass_log (seq, position) WHERE NOT is_brief;
   CREATE INDEX watchglass_log_brief ON watchglass_log (at) WHERE is_brief;
   CREATE TABLE watchglass_checkpoints (
     seq bigint PRIMARY KEY, at bigint NOT NULL, position bigint NOT NULL,
     bytes_before bigint NOT NULL, body bytea NOT NULL
   );

   CREATE TABLE watchglass_lists (name text PRIMARY KEY, version text NOT NULL, body bytea NOT NULL);
   CREATE TABLE watchglass_incidents (id text PRIMARY KEY, file bytea NOT NULL);
   CREATE TABLE watchglass_replicas (
     id text PRIMARY KEY, version text NOT NULL, address text NOT NULL, seen_at timestamptz NOT NULL
   );
   CREATE TABLE watchglass_calls (
     id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, made_at timestamptz NOT NULL DEFAULT now(),
     request bytea NOT NULL, taken_in bigint, answer bytea
   );`,
];

const VERSION = "(SELECT coalesce(max(version), 0) FROM watchglass_schema)";

export function refuseNewer(db: Database, version: number): void {
  if (version <= MIGRATIONS.length) return;
  throw new HistoryRefused(
    `${db.name} has schema version ${version}, and this release knows up to ${MIGRATIONS.length}: upgrade Watchglass`,
  );
}

/** Brings the schema to the present version. One that is there already needs no right to create. */
export async function migrateSchema(db: Database): Promise<void> {
  const server = await db.row<{ major: number; hasSchema: boolean }>(
    `SELECT current_setting('server_version_num')::int / 10000 AS major,
       to_regclass('watchglass_schema') IS NOT NULL AS "hasSchema"`,
  );
  if (!server || server.major < OLDEST_SERVER) {
    throw new HistoryRefused(`${db.name} is older than version ${OLDEST_SERVER}`);
  }
  const found = server.hasSchema
    ? await db.row<{ version: number }>(`SELECT ${VERSION} AS version`)
    : undefined;
  const version = found?.version ?? 0;
  refuseNewer(db, version);
  if (version === MIGRATIONS.length) return;

  const steps = MIGRATIONS.map(
    (step, from) => `IF ${VERSION} = ${from} THEN
      ${step} INSERT INTO watchglass_schema VALUES (${from + 1});
    END IF;`,
  );
  const script = `DO $$ BEGIN
    PERFORM pg_advisory_xact_lock(${LOCK});
    CREATE TABLE IF NOT EXISTS watchglass_schema (version int PRIMARY KEY);
    ${steps.join("\n")}
  END $$`;
  await db.rows(script, [], BULK_MS);
}
