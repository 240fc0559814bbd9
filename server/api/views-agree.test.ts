import fc from "fast-check";
import { expect, test } from "vitest";
import { digest } from "@/lib/core/events";
import { healthOf, subjectsOf } from "@/lib/core/health";
import { reduce } from "@/lib/core/reduce";
import { emptyState, fromSnapshot, tableNames, toSnapshot } from "@/lib/core/state";
import { compareTones, isFailing } from "@/lib/model/assessment";
import { CardFilter } from "@/lib/protocol/cards/card-filter";
import { laneKindOf } from "@/lib/timeline/lanes";
import { recentLanes } from "@/lib/timeline/recent-lanes";
import { laneKinds } from "@/lib/timeline/timeline";
import { anyControlPlaneHistory } from "@/test/any-control-plane";
import { anyEstateHistory } from "@/test/any-history";
import { recordingOf, throughFile, timelineIn } from "@/test/timeline-of";
import { stateAt } from "../queries/recording";
import { finish } from "../util/steps";
import { stateMetrics } from "./metrics/state-metrics";

const sent = (value) => JSON.parse(JSON.stringify(value));
const received = (state) => fromSnapshot(sent(toSnapshot(state)));

/** What must be the same where the details are withheld. */
const verdictOf = ({ tone, problems }) => ({
  tone,
  problems: problems.map((each) => `${each.id} ${each.tone} ${"explainedBy" in each}`).sort(),
});

/** A card is not told which object, webhook, certificate or API server it is. */
function withoutNames({ tone, problems }) {
  const named = /^(object_\w+|kube_node_\w+|webhook_\w+|certificate_\w+|api_server_\w+):\S+/;
  return { tone, problems: problems.map((each) => each.replace(named, "$1")).sort() };
}

function scraped(state) {
  const text = finish(stateMetrics(state, new Map()));
  const problem =
    /^watchglass_problem{kind="(.*?)",subject="(.*?)",tone="(.*?)",explained="(.*?)"/gm;
  return {
    tone: /^watchglass_health{tone="(\w+)"} 1$/m.exec(text)[1],
    problems: [...text.matchAll(problem)].map(([, a, b, c, d]) => `${a}:${b} ${c} ${d}`).sort(),
  };
}

/** An overview card with no filter, fed as the socket feeds it. */
function cardFrom(start) {
  const card = { view: "overview", q: "" };
  let filter = new CardFilter(card, start);
  let shown = received(filter.snapshot);
  return (events, state) => {
    shown = reduce(shown, sent(filter.pass(events)?.events ?? []));
    if (!filter.outdated) return shown;
    filter = new CardFilter(card, state);
    return (shown = received(filter.snapshot));
  };
}

/** The present tone of each of the Overview's lanes. */
function overviewTones(state) {
  return Object.fromEntries(
    laneKinds.flatMap((kind) =>
      recentLanes(state, kind).map(({ id, trail }) => [`${kind} ${id}`, trail.at(-1)?.value.tone]),
    ),
  );
}

function expectLanesToShow(tones, state) {
  const worst = (all) => all.filter(isFailing).sort(compareTones)[0];
  expect(worst(Object.values(tones))).toBe(worst([healthOf(state).tone]));
  for (const row of tableNames.flatMap((table) => subjectsOf(state, table))) {
    if (row.faults.length === 0) continue;
    const lane = `${laneKindOf(row.table)} ${row.lane?.id ?? row.key}`;
    expect([lane, tones[lane] ?? "missing"]).not.toContain("ok");
    if (row.lane !== false) expect(tones[lane], lane).toBeDefined();
  }
}

/** Nobody saw this moment, so nothing reads as well, and every lane is stale. */
async function expectGapAt(at, own, file) {
  const state = stateAt(own.history, at);
  expect(healthOf(stateAt(file.history, at))).toEqual(healthOf(state));
  expect(healthOf(state).tone).not.toBe("ok");
  const rows = tableNames.flatMap((table) => subjectsOf(state, table));
  expect(rows.filter(({ reading }) => reading.tone === "ok")).toEqual([]);
  const { lanes } = await timelineIn(own, { from: at - 100, to: at + 100 });
  const drawn = lanes.flatMap(({ spans }) => spans.map(({ reading }) => reading.tone));
  expect(new Set(drawn)).toEqual(new Set(["stale"]));
}

/** Gives the problems that the histories have reached. */
async function expectViewsToAgree(anyHistory) {
  const reached = new Set();
  await fc.assert(
    fc.asyncProperty(anyHistory, async (batches) => {
      const own = recordingOf(batches, 4);
      const file = await throughFile(own);
      let server = reduce(emptyState, batches.slice(0, 2).flat());
      let live = received(server);
      const card = cardFrom(server);

      for (const [index, batch] of batches.slice(2).entries()) {
        const events = digest(batch);
        server = reduce(server, batch);
        live = reduce(live, sent(events));
        const [at, health] = [Date.parse(live.at), healthOf(live)];
        for (const { history } of [own, file])
          expect(healthOf(stateAt(history, at))).toEqual(health);
        expect(scraped(server)).toEqual(verdictOf(health));
        const onCard = verdictOf(healthOf(card(events, server)));
        expect(withoutNames(onCard)).toEqual(withoutNames(verdictOf(health)));
        const tones = overviewTones(live);
        expectLanesToShow(tones, live);
        for (const { kind, status } of health.problems) reached.add(`${kind} ${status}`);
        if (batch.some(({ type }) => type === "observation.gap")) {
          await expectGapAt(at - 500, own, file);
          reached.add("gap");
        }
        if (index % 4 !== 3 && live.seq < own.latest().seq) continue;

        // The history as it was then, so that nothing later is known in hindsight.
        const then = recordingOf(batches.slice(0, index + 3), 4);
        const { lanes } = await timelineIn(then, { from: at - 30_000, to: then.extent.to });
        const drawn = lanes.filter(({ last }) => last);
        expect(Object.fromEntries(drawn.map((l) => [`${l.kind} ${l.id}`, l.last.tone]))).toEqual(
          tones,
        );
      }
    }),
    { seed: 12, numRuns: 25 },
  );
  return [...reached];
}

test("for any history, live and replayed health, lanes, metrics and cards agree", async () => {
  expect(await expectViewsToAgree(anyEstateHistory)).toEqual(
    expect.arrayContaining([
      "gap",
      "kube_node_not_ready Short of nodes",
      "cluster_flapping Flapping",
      "cluster_stuck_draining Stuck draining",
      "karmada_dispute Disputed by Karmada",
      "gateway_unreachable Unreachable",
      "watch_unaudited Unaudited",
      "upstream_down No nodes",
      // The estate's other node has no weight.
      "upstream_down No healthy node",
      "cluster_failing_probes Failing probes",
      "cluster_not_ready Not ready",
      "cluster_not_ready Recovering",
      "node_in_doubt Mostly healthy",
      "dead_node_in_use Down and in use",
      "watch_stale Stale",
    ]),
  );
}, 120_000);

test("they agree for any history of a control plane and its objects too", async () => {
  const reached = await expectViewsToAgree(anyControlPlaneHistory);
  expect(reached.map((each) => each.split(" ")[0])).toEqual(
    expect.arrayContaining([
      ...["gap", "etcd_member_down", "etcd_no_quorum", "etcd_alarm", "etcd_quota"],
      ...["api_server_down", "controller_down", "writes_failing", "builtin_watch_down"],
      ...["kube_node_not_ready", "object_unhealthy", "webhook_failing"],
      ...["certificate_expiring", "gateway_stale_config"],
    ]),
  );
}, 120_000);
