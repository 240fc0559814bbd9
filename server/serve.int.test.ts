import { expect, test } from "vitest";
import { eventSchema } from "@/lib/core/events";
import { reduce } from "@/lib/core/reduce";
import { emptyState, toSnapshot } from "@/lib/core/state";
import { butStalls } from "@/test/but-stalls";
import { serveForTest } from "@/test/serve-for-test";
import { stopAfterTest } from "@/test/stop-after-test";
import { startEtcd } from "@/lab/etcd";
import { freePort } from "@/lab/free-port";

async function servingEtcd(source = {}, others = []) {
  const etcd = await stopAfterTest(startEtcd());
  const kv = { name: "kv", endpoints: [etcd.url], prefix: "/p/", layout: "raw", ...source };
  const server = await serveForTest({ etcd: [kv, ...others] });
  await expect.poll(async () => (await server.state()).watches[0].status).toBe("live");
  return { etcd, server };
}

test("state, events and objects agree, while another source is down", async () => {
  const down = {
    name: "down",
    endpoints: [`127.0.0.1:${await freePort()}`],
    prefix: "/",
    layout: "raw",
  };
  const { etcd, server } = await servingEtcd({}, [down]);
  const revisions = {};
  for (const name of "ecadb") revisions[name] = await etcd.put(`/p/${name}`, "1");
  await expect.poll(server.state).toMatchObject({
    watches: [
      { id: "kv", status: "live", revision: revisions.b, objects: 5, resyncs: 0 },
      {
        id: "down",
        status: "retrying",
        confirmedAt: null,
        error: expect.stringMatching(/ECONNREFUSED/),
      },
    ],
  });
  for (const path of ["livez", "readyz"])
    expect((await fetch(`${server.url}/${path}`)).status).toBe(200);

  const first = await server.get("objects?watch=kv&limit=3");
  await etcd.delete("/p/a");
  await expect.poll(() => server.events("object.changed")).toHaveLength(6);
  const second = await server.get(`objects?watch=kv&limit=3&cursor=${first.cursor}`);
  expect([...first.objects, ...second.objects]).toEqual(
    [..."abcde"].map((name) => ({ key: `/p/${name}`, revision: revisions[name] })),
  );
  expect([first.total, second.total, second.cursor]).toEqual([5, 4, undefined]);
  expect(await server.get("objects?watch=kv&search=P/D")).toMatchObject({ total: 1 });
  const [one] = second.objects;
  expect((await server.get(`objects?watch=kv&key=${one.key}`)).objects).toEqual([one]);

  const state = await server.state();
  const events = (await server.events()).map((event) => eventSchema.parse(event));
  expect(events.map(({ seq }) => seq)).toEqual(events.map((_, i) => i + 1));
  const folded = toSnapshot(reduce(emptyState, events.slice(0, state.seq)));
  const unseen = ({ confirmedAt, ...watch }) => watch;
  expect(folded.watches.map(unseen)).toEqual(state.watches.map(unseen));

  const history = await server.get("events?watch=kv&key=/p/a&type=object.changed&order=desc");
  expect(history.events.map(({ change }) => change)).toEqual(["deleted", "added"]);
});

test.each([
  ["events?limit=1001", 400, "limit must be a whole number from 1 to 1000"],
  ["events?after=-1", 400, "after must be an event's seq"],
  ["events?type=node.status,nope", 400, "must be one of run.started"],
  ["objects", 400, "watch is required"],
  ["objects?watch=a&cursor=%25", 400, "cursor must come from the page before"],
  ["objects?watch=nope", 404, 'there is no watch "nope"'],
  ["nope", 404, "there is no GET /api/v1/nope"],
  ["state?at=2020-01-01T00:00:00Z", 404, "the oldest moment is"],
  ["state?at=2020-01-01T00:00:00", 400, "at must be an ISO 8601 time with a zone"],
  ["export?from=2020-01-02T00:00Z&to=2020-01-01T00:00Z", 400, "to must not be before from"],
  ["export?from=2020-01-01T00:00Z&to=2020-01-02T00:00Z", 404, "that range is not kept"],
  ["incidents/..%2Fhistory/state", 404, "there is no incident"],
])("%s is a problem that names its cause", async (path, status, detail) => {
  const { url } = await serveForTest();
  const response = await fetch(`${url}/api/v1/${path}`);
  expect(response.status).toBe(status);
  expect(response.headers.get("content-type")).toBe("application/problem+json");
  expect(await response.json()).toMatchObject({ status, detail: expect.stringContaining(detail) });
});

test("a restart goes on from the last seq, and records the time between as a gap", async () => {
  const first = await serveForTest();
  await first.stop();
  const second = await serveForTest({}, { dir: first.dir });
  const all = await second.events();
  expect(all.map(({ seq }) => seq)).toEqual(all.map((_, i) => i + 1));
  const events = butStalls(all);
  expect(events.map(({ type }) => type)).toEqual([
    "run.started",
    "heartbeat",
    "run.started",
    "observation.gap",
  ]);
  expect(butStalls((await second.state()).gaps)).toMatchObject([{ cause: "restart" }]);
  expect(events[3].from >= events[1].at && events[3].to <= events[3].at).toBe(true);
});
