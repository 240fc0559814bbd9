import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { chmod, chown, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { scratchDir } from "@/server/util/folders";
import { createAuthority, writeKeyPair } from "./certificates";
import { freePort, loopback, onFreePorts } from "./free-port";
import { findPostgres } from "./install/ensure-postgres";
import { processControls } from "./process";

/** PostgreSQL refuses to run as root. */
const NOBODY = { uid: 65534, gid: 65534 };

export interface LabPostgres {
  port: number;
  /** The superuser's URL. It has a password. */
  url: string;
  /** The authority of its certificate. TLS is offered, and not required. */
  caFile: string;
  start: () => Promise<void>;
  /** As `pg_ctl stop -m immediate`: no goodbye and no checkpoint. Resolves when it is gone. */
  crash: () => Promise<void>;
  stop: () => Promise<void>;
}

/** Runs statements on a connection of their own, and gives the rows of a single one. */
export async function sql<Row>(url: string, text: string, values?: unknown[]): Promise<Row[]> {
  const client = new pg.Client({ connectionString: url });
  client.on("error", () => undefined);
  await client.connect();
  try {
    return (await client.query(text, values)).rows as Row[];
  } finally {
    await client.end();
  }
}

/** Makes an empty database with an owner who is no superuser, and gives that owner's URL. */
export async function createDatabase(superuserUrl: string): Promise<string> {
  const [name, password] = [`w${randomBytes(6).toString("hex")}`, randomBytes(9).toString("hex")];
  await sql(superuserUrl, `CREATE ROLE ${name} LOGIN PASSWORD '${password}'`);
  await sql(superuserUrl, `CREATE DATABASE ${name} OWNER ${name}`);
  return Object.assign(new URL(superuserUrl), { username: name, password, pathname: name }).href;
}

/** A real PostgreSQL on loopback. It syncs nothing unless `isDurable`: only a power cut would tell. */
export async function startPostgres({ isDurable = false } = {}): Promise<LabPostgres> {
  const scratch = scratchDir("postgres");
  try {
    const { bin, user, password, flags, caFile } = await prepare(scratch.path);
    return await onFreePorts(async () => {
      const port = await freePort();
      const url = `postgres://postgres:${password}@${loopback}:${port}/postgres`;
      const settings = [...flags, `port=${port}`, `fsync=${String(isDurable)}`];
      const { controls, terminate } = processControls(() => ({
        binary: join(bin, "postgres"),
        args: ["-D", join(scratch.path, "data"), ...settings.flatMap((each) => ["-c", each])],
        user,
        // The log shows that it is this process that holds the port.
        isReady: (started) => Promise.resolve(started.log().includes("ready to accept")),
      }));
      await controls.start();
      // Its children leave its process group, and only it can end them at once.
      const crash = () => terminate("SIGQUIT");
      const stop = () => crash().then(scratch.remove);
      return { port, url, caFile, start: controls.start, crash, stop };
    });
  } catch (error) {
    await scratch.remove();
    throw error;
  }
}

async function prepare(dir: string) {
  const bin = findPostgres();
  if (!bin) throw new Error("PostgreSQL is not installed: `npm test` installs it");
  const user = process.getuid?.() === 0 ? NOBODY : undefined;
  const run = (file: string, args: string[]) =>
    promisify(execFile)(file, args, { ...user, cwd: dir });

  const authority = await createAuthority();
  const { certFile, keyFile } = await writeKeyPair(dir, "server", await authority.issueServer());
  const [caFile, passwordFile] = [join(dir, "ca.crt"), join(dir, "password")];
  const password = randomBytes(9).toString("hex");
  await writeFile(caFile, authority.cert);
  await writeFile(passwordFile, password);
  await chmod(keyFile, 0o600);
  if (user) {
    for (const path of [dir, certFile, keyFile, passwordFile])
      await chown(path, user.uid, user.gid);
  }

  await run(join(bin, "initdb"), [
    ...["--pgdata=data", "--username=postgres", `--pwfile=${passwordFile}`],
    ...["--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync"],
  ]);
  const flags = [
    ...[`listen_addresses=${loopback}`, "unix_socket_directories=", "max_connections=200"],
    ...["ssl=on", `ssl_cert_file=${certFile}`, `ssl_key_file=${keyFile}`],
    ...["shared_buffers=32MB", "dynamic_shared_memory_type=mmap", "jit=off"],
  ];
  return { bin, user, password, flags, caFile };
}
