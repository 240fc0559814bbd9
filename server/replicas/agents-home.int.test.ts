import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { startBackend } from "@/lab/backend";
import { runAgent } from "@/server/probing/agents/run-agent";
import { upstreamAt } from "@/test/release/built-server";
import { emptyDatabase, replicaForTest } from "@/test/replicas";
import { startReceiver } from "@/test/start-receiver";
import { stopAfterTest } from "@/test/stop-after-test";

const token = "a-token-for-this-test-only";

/** A leader, a follower, and a site with one healthy node whose agent dials one of them. */
async function withAgentAt(role) {
  const [backend, receiver, { url }] = await Promise.all([
    stopAfterTest(startBackend()),
    stopAfterTest(startReceiver()),
    emptyDatabase(),
  ]);
  const upstream = upstreamAt({ url: `http://${backend.address}` }, "shop", backend.address);
  const receivers = [{ name: "hook", type: "webhook", url: receiver.url }];
  const config = {
    sites: [{ name: "eu", token }],
    upstreams: [{ ...upstream, site: "eu" }],
    alerts: { fireAfter: "1s", groupWait: "0s", receivers },
  };
  const both = {
    leader: await replicaForTest(url, config),
    follower: await replicaForTest(url, config),
  };
  const agent = new AbortController();
  onTestFinished(() => agent.abort());
  const settings = { site: "eu", token, name: "one", deny: [], log: pino({ level: "silent" }) };
  void runAgent({ ...settings, server: new URL(both[role].url), signal: agent.signal });
  await expect.poll(() => statusAt(both.leader)).toBe("healthy");
  const pages = (kind) => receiver.bodies.filter((body) => body.kind === kind);
  return { ...both, backend, agent, pages };
}

const statusAt = async (server) => (await server.state()).nodes[0]?.status;
const siteAt = async (server) => (await server.state()).sites[0];
const alertsAt = async (server) => (await server.get("alerts")).alerts.map(({ kind }) => kind);
const elsewhere = { status: "unobserved", elsewhere: true };

test("an agent that dials a follower probes for the leader, and for the next one", async () => {
  const { leader, follower, backend } = await withAgentAt("follower");
  await leader.stop();
  backend.status = 500;
  await expect.poll(() => statusAt(follower)).toBe("unhealthy");
});

test("an agent leaves a leader that is cut from PostgreSQL for the next, and is not missed", async () => {
  const { leader, follower, backend, pages } = await withAgentAt("leader");
  leader.link.cut();
  await follower.leads();
  await expect.poll(() => siteAt(leader)).toMatchObject(elsewhere);
  backend.status = 500;
  await expect.poll(() => statusAt(follower)).toBe("unhealthy");
  await expect.poll(() => pages("upstream_down")).toHaveLength(1);
  await expect.poll(() => alertsAt(leader)).toEqual(["recording_stopped"]);
});

test("of replicas that are all alone, one has the agents, and only that one pages when they go", async () => {
  const { leader, follower, agent, pages } = await withAgentAt("follower");
  for (const { link } of [leader, follower]) link.cut();
  await expect.poll(() => siteAt(follower)).toMatchObject(elsewhere);
  await expect.poll(() => siteAt(leader)).toMatchObject({ status: "observed" });

  agent.abort();
  await expect.poll(() => pages("site_unobserved")).toHaveLength(1);
  await expect.poll(() => alertsAt(follower)).toEqual(["recording_stopped"]);
  await leader.stop();
  await expect.poll(() => alertsAt(follower)).toContain("site_unobserved");
});
