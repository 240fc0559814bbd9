import { expect, test } from "vitest";
import { isoTime } from "@/lib/model/fields";
import { hook, rig, UP } from "@/test/alerting-rig";
import { second } from "@/test/story";

const quick = { fireAfter: "0s", resolveAfter: "0s", groupWait: "0s" };
const am = (name, site, rest = {}) => ({
  ...hook("am", "alertmanager", { labels: { site }, ...rest }),
  name,
});

/** The label sets that it would have firing, having got all that was posted. */
function firingIn(world, host = "am") {
  const last = new Map(
    world
      .sent(host)
      .flat()
      .map((each) => [JSON.stringify(each.labels), each]),
  );
  return [...last.values()]
    .filter(({ endsAt }) => Date.parse(endsAt) > second(world.time))
    .map(({ labels }) => labels);
}
const sitesIn = (world, host?) => firingIn(world, host).map(({ site }) => site);
const endsIn = (world) =>
  world
    .sent("am")
    .flat()
    .filter(({ annotations }) => annotations.resolution).length;

async function paged(rest = {}) {
  const world = rig({ receivers: [am("am", "eu", rest)], ...quick });
  world.turn("unhealthy");
  await world.pass(3);
  expect(firingIn(world)).toMatchObject([{ site: "eu", upstream: UP }]);
  return world;
}

const changes = [
  ["given other labels", { receivers: [am("am", "us")], ...quick }, ["us"]],
  ["renamed", { receivers: [am("pager", "eu")], ...quick }, ["eu"]],
  ["renamed and given other labels", { receivers: [am("pager", "us")], ...quick }, ["us"]],
  ["moved", { receivers: [am("am", "eu", { url: "http://other.test" })], ...quick }, []],
  ["made a webhook", { receivers: [{ ...hook("other"), name: "am" }], ...quick }, []],
  ["removed", { receivers: [], ...quick }, []],
];

test.each(
  changes.flatMap((change) =>
    ["reload", "restart"].map((how) => [change[0], how, ...change.slice(1)]),
  ),
)("a receiver that is %s by a %s leaves no stray copy", async (_, how, alerts, sites) => {
  const world = await paged();
  if (how === "reload") world.reload(alerts);
  else await world.restart(undefined, alerts);
  world.turn("unhealthy");
  await world.pass(3);
  expect(sitesIn(world)).toEqual(sites);
  world.turn("healthy");
  await world.pass(4);
  expect(firingIn(world)).toEqual([]);
  await world.pass(400);
  expect(world.stored.items).toEqual([]);
});

test("turning alerts off ends what was sent", async () => {
  const world = await paged();
  world.reload(undefined);
  await world.pass(2);
  expect(firingIn(world)).toEqual([]);
});

test("a removed receiver that is down is still told after a restart", async () => {
  const world = await paged();
  world.failures = { am: { error: "connection refused" } };
  world.reload({ receivers: [], ...quick });
  await world.pass(3);
  await world.restart(() => (world.failures = {}), { receivers: [], ...quick });
  await world.pass(2);
  expect(firingIn(world)).toEqual([]);
});

test("a secret address is never written down, so its removal during a stop is logged", async () => {
  const world = await paged({ url: "http://am.test/s3cret" });
  await world.restart(undefined, { receivers: [], ...quick });
  expect(JSON.stringify(world.stored.items)).not.toMatch(/s3cret|am\.test/);
  await world.pass(3);
  expect(world.logged.filter((line) => line.includes("silence its alerts there"))).toHaveLength(1);
});

test("another URL of the same Alertmanager leaves the alert firing", async () => {
  const world = await paged();
  world.reload({ receivers: [am("am", "eu", { url: "http://am.alias.test" })], ...quick });
  await world.pass(3);
  await world.pass(130, () => expect(sitesIn(world)).toEqual(["eu"]));
});

test("a silenced alert gets no new copy from a rename, and its old one ends with it", async () => {
  const world = await paged();
  world.silences = [{ id: "s", subject: "*", expiresAt: isoTime(second(999)) }];
  await world.pass(2);
  world.reload({ receivers: [am("pager", "us")], ...quick });
  await world.pass(65);
  expect(sitesIn(world)).toEqual(["eu"]);
  world.turn("healthy");
  await world.pass(4);
  expect(firingIn(world)).toEqual([]);
});

test("an alert that passes to another team is not posted under that team's labels", async () => {
  const world = rig({ receivers: [am("am", "eu", { match: { team: "pay" } })], ...quick });
  world.story.upstream(UP, ["a:80", "b:80"], { labels: { team: "pay" } });
  world.turn("unhealthy");
  await world.pass(3);
  world.story.upstream(UP, ["a:80", "b:80"], { labels: { team: "shop" } });
  await world.pass(65);
  expect(firingIn(world)).toMatchObject([{ team: "pay" }]);
  world.turn("healthy");
  await world.pass(4);
  expect(firingIn(world)).toEqual([]);
  expect(
    world
      .sent("am")
      .flat()
      .filter(({ labels }) => labels.team === "shop"),
  ).toEqual([]);
});

test("a resolution is repeated for 5 minutes, across a restart", async () => {
  const world = await paged();
  world.turn("healthy");
  await world.pass(10);
  await world.restart();
  await world.pass(300);
  expect(endsIn(world)).toBe(6);
  await world.pass(130);
  expect(endsIn(world)).toBe(6);
});

test("a resolution is not repeated once the alert fires anew", async () => {
  const world = await paged();
  world.turn("healthy");
  await world.pass(130);
  expect(endsIn(world)).toBe(3);
  world.turn("unhealthy");
  await world.pass(130);
  expect([endsIn(world), firingIn(world).length]).toEqual([3, 1]);
});
