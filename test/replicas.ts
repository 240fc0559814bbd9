import { expect, inject } from "vitest";
import { startFaultProxy } from "@/lab/fault-proxy";
import { createDatabase } from "@/lab/postgres";
import { serveForTest } from "./serve-for-test";
import { stopAfterTest } from "./stop-after-test";

/** The URL of an empty database, in the PostgreSQL that all test files share. */
export async function emptyDatabase() {
  const response = await fetch(`${inject("sharedApiServer")}/postgres`);
  if (!response.ok) throw new Error(await response.text());
  const { url, caFile } = await response.json();
  return { url: await createDatabase(url), superuserUrl: url, caFile };
}

/** A way to a database that can be cut. */
async function linkTo(url) {
  const link = await stopAfterTest(startFaultProxy(Number(new URL(url).port)));
  return { link, url: Object.assign(new URL(url), { port: link.port }).href };
}

/** A whole server as a replica, with a link of its own to PostgreSQL. */
export async function replicaForTest(database, config = {}, options = undefined) {
  const { link, url } = await linkTo(database);
  const history = { ...config.history, postgres: url };
  const server = await serveForTest({ ...config, history }, options);
  const self = async () => (await server.get("replicas")).replicas.find((each) => each.self);
  const leads = () => expect.poll(self).toMatchObject({ role: "leader" });
  return { ...server, link, self, leads };
}
