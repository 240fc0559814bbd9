import { expect, test } from "vitest";
import { maintenanceNews } from "@/lib/alerts/maintenance";
import { isoTime } from "@/lib/model/fields";
import { searchSubjects } from "@/lib/timeline/availability";
import { second, Story } from "@/test/story";
import { timelineOf } from "@/test/timeline-of";

const iso = (seconds) => isoTime(second(seconds));

/** Two teams' upstreams fail and are paged for. One is then removed. */
function night() {
  const story = new Story()
    .add({ type: "config.owners", sources: {}, clusters: { eu: { labels: { team: "ops" } } } })
    .liveWatch("gw")
    .liveWatch("other")
    .cluster("eu", "ready", "True");
  for (const [index, team] of ["shop", "workshop"].entries()) {
    const [id, labels] = [`gw/${team}`, { team }];
    story
      .at(index * 30)
      .upstream(id, [`${team}:1`], { labels, watch: "gw" })
      .node(id, `${team}:1`, "healthy");
    story.at(index * 30 + 10).node(id, `${team}:1`, "unhealthy", { reason: "connection refused" });
    const alerts = [{ subject: id, name: id, reason: "down", since: iso(10), labels }];
    const sent = {
      kind: "upstream_down",
      label: "No healthy node",
      receiver: "pager",
      resolved: false,
    };
    story.add({ type: "alert.sent", ...sent, alerts, count: 1 });
  }
  story.at(50).change("/a", "added", "gw").change("/b", "added", "other");
  return story.add({ type: "upstream.removed", upstream: "gw/shop" });
}

test("the timeline of a team has its lanes, entries and incidents, also of what is gone, and no other's", async () => {
  const { get, request } = timelineOf(night(), 60);
  const { lanes, entries, suggestions } = await get({ labels: "team=shop" });
  expect(lanes.map(({ kind, id }) => `${kind} ${id}`)).toEqual(
    expect.arrayContaining(["changes gw", "watches gw", "nodes gw/shop", "other Alerts"]),
  );
  expect(suggestions).toHaveLength(1);
  expect(JSON.stringify([lanes, entries, suggestions])).not.toMatch(
    /workshop|"eu"|"id":"other"|\/b"/,
  );

  const markdown = await (await request("timeline.md", { labels: "team=shop" })).text();
  expect(markdown).toContain("Only what concerns team=shop is listed.");
  expect(markdown).not.toContain("workshop");
  expect((await request("timeline", { labels: "team!=shop" })).status).toBe(400);
});

test("grouped lanes have the title of their group", async () => {
  const { lanes } = await timelineOf(night(), 60).get({ group: "team" });
  expect(
    Object.fromEntries(lanes.map(({ kind, id, heading }) => [`${kind} ${id}`, heading])),
  ).toMatchObject({
    "nodes gw/shop": "team=shop",
    "clusters eu": "team=ops",
    "watches gw": "No team",
    "other Alerts": undefined,
  });
});

test("the report of a team has its subjects, outages and pages", async () => {
  const { request } = timelineOf(night(), 60);
  expect(await (await request("report", { labels: "team=shop" })).json()).toMatchObject({
    subjects: [{ subject: "gw/shop", downMs: 40_000, labels: { team: "shop" } }],
    outages: [{ subject: "gw/shop" }],
    pages: [{ names: ["gw/shop"] }],
  });
  expect(await (await request("report.csv", { group: "team" })).text()).toContain(
    "team=ops, cluster=eu",
  );
});

test("the report's search finds labels, and those of what is gone once it is grouped", async () => {
  const story = night();
  const { request } = timelineOf(story, 60);
  async function found(query, params = {}) {
    const { subjects } = await (await request("report", params)).json();
    return searchSubjects(subjects, query, story.state).map(({ subject }) => subject);
  }
  expect(await found("team=ops")).toEqual(["eu"]);
  expect(await found("team=workshop")).toEqual(["gw/workshop"]);
  expect(await found("team=shop", { group: "team" })).toEqual(["gw/shop"]);
});

test("planned maintenance is on the timeline and in the report, for as long as it was in force", async () => {
  const about = { reason: "kernel", author: "on call", createdAt: iso(0) };
  const silences = [
    { id: "a", subject: "db:*", startsAt: iso(10), expiresAt: iso(20), ...about },
    { id: "b", labels: { team: "pay" }, startsAt: iso(30), expiresAt: iso(90), ...about },
    { id: "never", subject: "*", startsAt: iso(50), expiresAt: iso(90), ...about },
    { id: "unplanned", subject: "*", expiresAt: iso(90), ...about },
  ];
  const story = new Story();
  for (const time of [1, 2, 10, 20, 30, 40, 41, 50]) {
    if (time === 40)
      for (const silence of silences.slice(1)) silence.ended = { at: iso(40), by: "next shift" };
    story.heartbeat(time);
    for (const event of maintenanceNews(silences, story.state.maintenance, second(time)))
      story.add(event);
  }
  const { get, request } = timelineOf(story, 60);

  const { lanes, entries } = await get({ lanes: "maintenance", labels: "team=pay" });
  expect(lanes.find(({ id }) => id === "a").spans.at(-1)).toMatchObject({
    from: second(10),
    to: second(20),
    reading: { label: "Maintenance" },
  });
  expect(entries).toHaveLength(5);
  expect((await (await request("report")).json()).maintenance).toEqual([
    { what: "db:*", reason: "on call: kernel", from: iso(10), to: iso(20) },
    { what: "team=pay", reason: "on call: kernel", from: iso(30), to: iso(40) },
  ]);
  expect(await (await request("report.md")).text()).toContain("Planned maintenance");
});
