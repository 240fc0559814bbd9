import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { readVerdict } from "@/lib/kinds/gateway/assess";
import { recordedReply, recording, versions } from "@/test/apisix-recordings";
import { refused, startReplay } from "@/test/replay-apisix";

vi.mock("./fetch-report", { spy: true });
beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const at = (port) => `127.0.0.1:${port}`;
/** Seconds before a recording starts, so that our polls fall on each quarter of its seconds. */
const leads = [10, 10.25, 10.5, 10.75];
const withLeads = (names) => names.flatMap((name) => leads.map((lead) => [name, lead]));

/** The incident's upstream under other ids and nodes, each with a route. The recordings all had its check. */
function upstreams(portsById, checks = {}, prefix = "/apisix") {
  const { value } = recording("3.18.0/incident-etcd").find(({ key }) => key.endsWith("inc1"));
  const recorded = JSON.parse(value);
  return Object.entries(portsById).flatMap(([id, ports]) => [
    {
      key: `${prefix}/upstreams/${id}`,
      value: {
        ...recorded,
        id,
        nodes: Object.fromEntries(ports.map((port) => [at(port), 1])),
        checks: { ...checks, active: { ...recorded.checks.active, ...checks.active } },
      },
      mod_revision: 1,
    },
    { key: `${prefix}/routes/${id}`, value: { uri: `/${id}`, upstream_id: id }, mod_revision: 2 },
  ]);
}

async function replayIncident(name, lead) {
  const lines = recording(name);
  const [id] = /inc\d/.exec(lines[0].body[0].name);
  const replay = startReplay(upstreams({ [id]: [27001, 27009] }));
  await replay.play(lines, { lead });
  await replay.wait(30);
  return { ...replay, hadFailures: lines.some(({ traffic }) => traffic) };
}

describe("a compaction past the gateway's watch", () => {
  const forgetful = ["3.2.2", "3.6.0"].flatMap((version) =>
    ["natural", "dropped"].map((how) => `${version}/incident-${how}`),
  );

  test.each(withLeads([...forgetful, "3.2.2/incident-missed"]))(
    "is forgotten state in %s, polled from %s s",
    async (name, lead) => {
      const { raised, pages, hadFailures } = await replayIncident(name, lead);
      expect([hadFailures, raised()]).toEqual([true, [`forgotten_state ${at(27009)}`]]);
      expect(pages()).toContain("gateway_disagreement");
    },
  );

  test.each(["3.18.0/incident-natural", "3.18.0/incident-dropped"])(
    "is nothing in %s",
    async (name) => {
      const { raised, hadFailures } = await replayIncident(name, 10);
      expect([hadFailures, raised()]).toEqual([false, []]);
    },
  );
});

describe.each(versions)("APISIX %s", (version) => {
  const reloaded = { reload: [27001, 27009], quiet: [27004, 27005] };

  test("has a verdict on every node of a varied estate that it checks, and no sign of an old config", async () => {
    const replay = startReplay(recording(`${version}/estate-etcd`));
    await replay.play(recording(`${version}/estate-healthcheck`), { lead: 40 });
    const { verdicts, config } = replay.gateway();
    const statusOf = (path, port) => verdicts[`gw/${path}@${at(port)}`].status;
    for (const path of ["routes/inline", "services/svc", "upstreams/map", "upstreams/tcp"]) {
      expect([statusOf(path, 27001), statusOf(path, 27009)]).toEqual(["healthy", "unhealthy"]);
    }
    expect(Object.values(verdicts).filter(({ status }) => status === "unlisted")).toEqual([]);
    expect([config.status, replay.problems()]).toEqual(["unchecked", []]);
  });

  test("says why it does not check an upstream with one node", async () => {
    const replay = startReplay(recording(`${version}/estate-etcd`));
    replay.says.info = recordedReply(`${version}/stale-replies`, "in sync", "/v1/server_info");
    await replay.play(recording(`${version}/estate-healthcheck`), { lead: 2 });
    expect(replay.gateway().version).toBe(version);
    expect(readVerdict(replay.gateway(), `gw/upstreams/singleok@${at(27001)}`)).toMatchObject(
      version === "3.18.0"
        ? { label: "Healthy" }
        : { label: "Not checked", meaning: expect.stringContaining("one node") },
    );
  });

  test("is not accused of anything after a reload under traffic", async () => {
    const replay = startReplay(upstreams(reloaded));
    replay.closed.add(27005);
    await replay.play(recording(`${version}/reload`));
    await replay.wait(60);
    expect(replay.raised()).toEqual([]);
  });

  // 3.2.2 had the node in use for only a second, in which the other polls reach a worker with no checker.
  const seeing = version === "3.2.2" ? leads.slice(0, 2) : leads;
  test.each(seeing)("forgets a dead node when it restarts, polled from %s s", async (lead) => {
    const replay = startReplay(upstreams({ ...reloaded, restart: [27001, 27009] }));
    await replay.play(recording(`${version}/restart`), { lead });
    await replay.wait(20);
    // The upstream `reload` has had no request since.
    expect([...replay.state().findings.keys()].sort()).toEqual([
      `dead_node_unchecked:gw/upstreams/reload@${at(27009)}`,
      `forgotten_state:gw/upstreams/restart@${at(27009)}`,
    ]);
  });

  test("pages nobody in a rolling restart while every node is up", async () => {
    const hosts = ["a.test", "b.test", "c.test"];
    const keys = recording(`${version}/stale-etcd-before`);
    const replay = startReplay(keys, { hosts, metrics: true });
    const reply = (path) => recordedReply(`${version}/stale-replies`, "in sync", path);
    const running = {
      report: reply("/v1/healthcheck"),
      metrics: reply("/apisix/prometheus/metrics"),
    };
    // As after the recorded restart: no checker yet, and from 3.3 an entry for each upstream.
    const started = version === "3.2.2" ? {} : running.report.map((it) => ({ ...it, nodes: {} }));
    const pages = new Set();
    async function stay(seconds, gateways, answers) {
      for (const each of gateways) Object.assign(each, answers);
      for (let second = 0; second < seconds; second += 1) {
        await replay.wait(1);
        for (const kind of replay.pages()) pages.add(kind);
      }
    }
    await stay(15, replay.answers, running);
    for (const gateway of replay.answers) {
      await stay(19, [gateway], { report: refused, metrics: refused });
      await stay(12, [gateway], { ...running, report: started });
      await stay(5, [gateway], running);
    }
    await stay(10, [], {});
    expect([[...pages], replay.raised(), replay.health().tone]).toEqual([[], [], "ok"]);
  });

  test("is not said to send traffic when it is idle after a reload", async () => {
    const replay = startReplay(upstreams(reloaded));
    replay.closed.add(27005);
    await replay.play(recording(`${version}/reload-idle`), {
      onAction(action) {
        if (action.startsWith("27004 dies")) replay.closed.add(27004).delete(27005);
      },
    });
    await replay.wait(30);
    const told = replay.reporter
      .ofType("finding.raised")
      .filter(({ address }) => address === at(27004));
    expect(told.map(({ message }) => message)).toEqual([
      expect.stringMatching(
        version === "3.2.2"
          ? /is not checking 127.0.0.1:27004, which is down from here/
          : /: its verdicts are frozen, .* and the next requests will fail/,
      ),
    ]);
    expect(readVerdict(replay.gateway(), `gw/upstreams/quiet@${at(27004)}`).label).toBe(
      version === "3.2.2" ? "Not checking yet" : "Frozen",
    );
  });
});

describe("APISIX 3.18.0", () => {
  test("may be frozen, if a node dies after a reload and none recovers", async () => {
    const replay = startReplay(upstreams({ reload: [27001, 27009], quiet: [27004, 27005] }));
    replay.closed.add(27005);
    await replay.play(recording("3.18.0/reload-idle"));
    replay.closed.add(27004);
    await replay.wait(20);
    expect(replay.messages()).toContainEqual(
      expect.stringContaining("Unless the node can be reached from there, its verdicts are frozen"),
    );
  });

  test("is not checking a route with a plugin config, and the finding names that fault", async () => {
    const [{ value: upstream }] = upstreams({ pc2: [27001, 27009] });
    const replay = startReplay([
      { key: "/apisix/plugin_configs/pc", value: { plugins: {} }, mod_revision: 1 },
      {
        key: "/apisix/routes/pc2",
        value: { uri: "/pc2", plugin_config_id: "pc", upstream },
        mod_revision: 2,
      },
    ]);
    await replay.play(recording("3.18.0/plugin-config-no-checker"));
    expect(replay.health().problems).toContainEqual(
      expect.objectContaining({
        kind: "dead_node_unchecked",
        tone: "warn",
        detail: expect.stringMatching(
          /not checking 127.0.0.1:27009.*plugin_config_id and an inline/,
        ),
      }),
    );
    replay.closed.clear();
    await replay.wait(5);
    expect(replay.messages()).toEqual([]);
  });

  test.each([
    ["at once", 0, false, []],
    ["a second after the gateway", 1.2, false, []],
    ["for a port that is closed too", 0, true, [27001, 27002]],
  ])("resets a check that is mended, which we see %s", async (_when, late, isClosed, forgotten) => {
    const config = (port) => upstreams({ fix: [27001, 27002] }, { active: { port } });
    const replay = startReplay(config(27009));
    if (isClosed) replay.closed.add(27003);
    const mend = () => replay.put("upstreams/fix", config(27003)[0].value, 3);
    await replay.play(recording("3.18.0/mended-check"), {
      onAction: () => setTimeout(mend, late * 1000),
    });
    await replay.wait(15);
    const findings = [...replay.state().findings.values()];
    expect(
      findings.filter(({ kind }) => kind === "forgotten_state").map(({ address }) => address),
    ).toEqual(forgotten.map(at));
    if (late === 0 && !isClosed) expect(replay.raised()).toEqual([]);
  });

  const passive = { unhealthy: { http_failures: 3, http_statuses: [500] } };

  test.each(leads)(
    "keeps ejecting a node that passes our probe, polled from %s s",
    async (lead) => {
      const replay = startReplay(upstreams({ flap: [27001, 27005] }, { passive }));
      const lines = recording("3.18.0/passive-flap");
      await replay.play(lines, { lead });
      expect([replay.raised(), replay.pages()]).toEqual([
        [`gateway_flapping ${at(27005)}`],
        ["gateway_flapping"],
      ]);
      expect(replay.messages()).toEqual([expect.stringContaining("passive checks eject it")]);

      replay.hear(lines.findLast(({ body }) => JSON.stringify(body ?? "").includes('"success":2')));
      await replay.wait(185);
      expect(replay.messages()).toEqual([]);
    },
  );

  test("is not flapping when our probes see the node fail too", async () => {
    const replay = startReplay(upstreams({ flap: [27001, 27005] }, { passive }));
    setInterval(() => replay.closed.delete(27005) || replay.closed.add(27005), 4000);
    await replay.play(recording("3.18.0/passive-flap"));
    expect(replay.raised()).not.toContain(`gateway_flapping ${at(27005)}`);
  });

  test.each(["standalone-file", "standalone-api"])(
    "is matched without a prefix in %s",
    async (name) => {
      const replay = startReplay(upstreams({ u1: [27001, 27009] }, {}, ""), { isFile: true });
      await replay.play(recording(`3.18.0/${name}`));
      await replay.wait(40);
      expect(replay.gateway().verdicts).toMatchObject({
        [`gw/upstreams/u1@${at(27001)}`]: { status: "healthy" },
        [`gw/upstreams/u1@${at(27009)}`]: { status: "unhealthy" },
      });
      expect([replay.problems(), replay.health().unchecked]).toMatchObject([
        [],
        [{ why: expect.stringContaining("a standalone gateway has no etcd metrics") }],
      ]);
    },
  );
});

describe("discovered nodes that a gateway still reports", () => {
  const [{ body: report }] = recording("3.18.0/incident-natural");
  async function withDeadPods() {
    const [upstream, route] = upstreams({ inc1: [] });
    const value = { ...upstream.value, nodes: undefined, discovery_type: "dns", service_name: "a" };
    const replay = startReplay([{ ...upstream, value }, route]);
    replay.says.report = report;
    await replay.wait(5);
    replay.closed.add(27001);
    await replay.wait(30);
    return replay;
  }

  test("are doubtful, with the reason, and page nobody", async () => {
    const { health, pages } = await withDeadPods();
    const doubt = { status: "Doubtful", detail: expect.stringContaining("may be an old address") };
    expect([health().tone, health().problems, pages()]).toMatchObject(["warn", [doubt, doubt], []]);
  });

  test("are down once it has looked the service up again and still found them", async () => {
    const { says, wait, pages } = await withDeadPods();
    says.report = [{ ...report[0], nodes: report[0].nodes.filter(({ port }) => port === 27009) }];
    await wait(2);
    expect(pages()).toContain("upstream_down");
  });
});
