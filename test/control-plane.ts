import { serveForTest } from "./serve-for-test";
import { startReceiver } from "./start-receiver";
import { stopAfterTest } from "./stop-after-test";

/** Watchglass on one cluster named `prod`, with a receiver that it pages. */
export async function watchControlPlane(keys, { fireAfter = 0, dir = undefined } = {}) {
  const receiver = await stopAfterTest(startReceiver());
  const receivers = [{ name: "pager", type: "webhook", url: receiver.url }];
  const alerts = { fireAfter, resolveAfter: 0, groupWait: 0, receivers };
  const cluster = { name: "prod", ...keys, probe: { interval: "200ms", ...keys.probe } };
  const watchglass = await serveForTest({ clusters: [cluster], alerts }, { dir });
  const health = () => watchglass.get("health");
  return {
    ...watchglass,
    health,
    change: (more) => watchglass.reload({ clusters: [{ ...cluster, ...more }], alerts }),
    /** The id of each problem, and what explains it. */
    problems: async () =>
      Object.fromEntries(
        (await health()).problems.map(({ id, explainedBy = null }) => [id, explainedBy]),
      ),
    /** The status of each row of a table, by its name. */
    statuses: (table) => async () =>
      Object.fromEntries(
        (await watchglass.state())[table].map(({ name, status }) => [name, status]),
      ),
    cluster:
      (name = "prod") =>
      async () =>
        (await watchglass.state()).clusters.find((each) => each.name === name),
    /** Each alert that has fired, as `KIND:SUBJECT`. */
    paged: () => [
      ...new Set(
        receiver.bodies.flatMap(({ kind, alerts }) =>
          alerts.map(({ subject }) => `${kind}:${subject}`),
        ),
      ),
    ],
    metrics: async () => (await fetch(`${watchglass.url}/metrics`)).text(),
  };
}
