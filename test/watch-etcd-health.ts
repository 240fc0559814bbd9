import { expect } from "vitest";
import { serveForTest } from "./serve-for-test";

/** The whole server on some entries of `etcd`, with alerts that fire as soon as they may. */
export async function watchEtcdHealth(etcd, more = {}) {
  const alerts = { fireAfter: "0s", resolveAfter: "0s" };
  const server = await serveForTest({ etcd, alerts, ...more });
  const health = () => server.get("health");
  const problems = async () => (await health()).problems;
  const ids = async () => (await problems()).map(({ id }) => id).sort();
  return {
    ...server,
    health,
    problems,
    ids,
    /** Waits until there is such a problem, and gives it. */
    async problem(id) {
      await expect.poll(ids, { interval: 200 }).toContain(id);
      return (await problems()).find((problem) => problem.id === id);
    },
    async untilHealthy() {
      await expect
        .poll(health, { interval: 200 })
        .toMatchObject({ problems: [], headline: expect.stringContaining("etcd cluster") });
    },
    unchecked: async () => (await health()).unchecked.map(({ what }) => what),
    members: async () =>
      Object.fromEntries(
        (await server.state()).etcdMembers.map((each) => [each.name, each.status]),
      ),
    firing: async () =>
      (await server.get("alerts")).alerts.filter(({ firedAt }) => firedAt).map(({ kind }) => kind),
    metrics: async () => (await fetch(`${server.url}/metrics`)).text(),
    async timeline() {
      const [from, to] = [-600_000, 1000].map((ms) => new Date(Date.now() + ms).toISOString());
      const { entries } = await server.get(`timeline?from=${from}&to=${to}`);
      return entries.map(({ subject, happened }) => `${subject} ${happened}`);
    },
  };
}
