import pg from "pg";
import { errorCode, messageOf, plainly } from "@/server/util/errors";
import { HistoryRefused } from "../migrate";

/** A link that has gone silent must be noticed well within a lease. */
const QUICK_MS = 3000;
export const BULK_MS = 60_000;
const CONNECTIONS = 6;

/** What PostgreSQL says that no amount of waiting would change, by SQLSTATE, and what to do. */
const MISTAKES = new Map([
  ["28P01", "check the user and password in history.postgres"],
  ["28000", "check the user and sslmode in history.postgres, and the server's pg_hba.conf"],
  ["3D000", "create it, or check its name in history.postgres"],
  ["3F000", "the user needs USAGE and CREATE on a schema in its search_path"],
  ["42501", "the user needs CREATE on its schema, and to read and write the watchglass_ tables"],
]);
const TLS_MISTAKE = /does not support SSL|certificate|^ENOENT/;

/**
 * A pool of connections to PostgreSQL. Every call is one statement, and so one transaction: a
 * pooler has no session state to break, and a process that freezes holds no lock.
 */
export class Database {
  /** Where it is, without the user or the password. */
  readonly name: string;
  private readonly pool: pg.Pool;

  constructor(url: string) {
    const address = new URL(url);
    this.name = `PostgreSQL at ${address.host}${address.pathname}`;
    // Without this, `pg` gives `sslmode` a meaning of its own, and a URL that suits psql may fail.
    address.searchParams.set("uselibpqcompat", "true");
    const types = new pg.TypeOverrides();
    types.setTypeParser(pg.types.builtins.INT8, Number);
    this.pool = new pg.Pool({
      connectionString: address.href,
      fallback_application_name: "watchglass",
      max: CONNECTIONS,
      connectionTimeoutMillis: QUICK_MS,
      types,
    });
    // An idle connection that breaks leaves the pool, and the next statement tells of the trouble.
    this.pool.on("error", () => undefined);
  }

  /** Rejects with `HistoryRefused` for a mistake in the settings, and otherwise with an `Error`. */
  async rows<Row>(text: string, values: unknown[] = [], limitMs = QUICK_MS): Promise<Row[]> {
    const query = { text, values, query_timeout: limitMs };
    try {
      return (await this.pool.query(query)).rows as Row[];
    } catch (cause) {
      const words = `${this.name}: ${plainly(messageOf(cause))}`;
      const advice = TLS_MISTAKE.test(messageOf(cause))
        ? "check sslmode and sslrootcert in history.postgres"
        : MISTAKES.get(errorCode(cause) ?? "");
      throw advice ? new HistoryRefused(`${words}; ${advice}`) : new Error(words);
    }
  }

  async row<Row>(...query: Parameters<Database["rows"]>): Promise<Row | undefined> {
    return (await this.rows<Row>(...query))[0];
  }

  close(): Promise<void> {
    return this.pool.end();
  }
}
