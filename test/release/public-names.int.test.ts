import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { io } from "socket.io-client";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { startReceiver } from "@/test/start-receiver";
import { bin, startBuilt, upstreamAt } from "./built-server";
import released from "./public-names.json";

// public-names.json was captured from release fdc3383. People's scripts, configs and dashboards
// use these names, so a later release may add to them, and may not take one away.

function expectKept(list, present) {
  const missing = released[list].filter((name) => !present.includes(name));
  expect(missing, `released ${list} that are gone: ${missing.join(", ")}`).toEqual([]);
}

/** For names that show only once something has happened. */
const expectKeptSoon = (list, read) =>
  vi.waitFor(async () => expectKept(list, await read()), { timeout: 40_000, interval: 100 });

/** Every key and enum value of a JSON schema, as in `etcd[].layout` and `etcd[].layout=raw`. */
function namesIn(schema, root, path = "") {
  if (!schema) return [];
  const { $ref, properties, patternProperties, items, anyOf, oneOf, allOf } = schema;
  const target = $ref
    ?.split("/")
    .slice(1)
    .reduce((node, key) => node[key], root);
  const values = schema.enum ?? ("const" in schema ? [schema.const] : []);
  return [
    ...values.map((value) => `${path}=${value}`),
    ...[target, anyOf, oneOf, allOf].flat().flatMap((each) => namesIn(each, root, path)),
    ...namesIn(items, root, `${path}[]`),
    ...Object.entries({ ...properties, ...patternProperties }).flatMap(([key, value]) => {
      const name = path === "" ? key : `${path}.${key}`;
      return [name, ...namesIn(value, root, name)];
    }),
  ];
}

/** Each metric with its type, and with each of its labels. */
function metricsIn(text) {
  return text.split("\n").flatMap((line) => {
    if (line.startsWith("#")) return /^# TYPE (\w+ \w+)/.exec(line)?.[1] ?? [];
    const [name] = /^\w*/.exec(line);
    return [...line.matchAll(/(\w+)="(?:[^"\\]|\\.)*"/g)].map(([, label]) => `${name}{${label}}`);
  });
}

/** The names for which `ask` is answered with a success. */
async function accepted(names, ask) {
  const statuses = [];
  for (const name of names) statuses.push((await ask(name)).status);
  return names.filter((_, index) => statuses[index] < 300);
}

test("every command and flag", async () => {
  const help = async (...words) =>
    (await promisify(execFile)(process.execPath, [bin, ...words, "--help"])).stdout;
  const flagsIn = (text) =>
    [...text.matchAll(/^ {2}(?:(-\w), )?(--[\w-]+)/gm)].flatMap(([, ...both]) =>
      both.filter(Boolean),
    );
  const top = await help();
  const commands = [...top.split("Commands:")[1].matchAll(/^ {2}(\w[\w-]*)/gm)].map(([, c]) => c);
  const flags = await Promise.all(
    commands
      .filter((command) => command !== "help")
      .map(async (command) => flagsIn(await help(command)).map((flag) => `${command} ${flag}`)),
  );

  expectKept("commands", [...flagsIn(top), ...commands, ...flags.flat()]);
});

test("every config key and enum value", () => {
  const schema = JSON.parse(readFileSync("watchglass.schema.json", "utf8"));

  expectKept("configKeys", namesIn(schema, schema));
});

describe("on a running server", () => {
  const token = "a-token-that-is-long-enough";
  /** Only the demo has the lab, and only `serve` has a sign-in and receivers. */
  let demo, server, backend, receiver;

  beforeAll(async () => {
    [backend, receiver] = await Promise.all([startReceiver(), startReceiver()]);
    backend.answer = { status: 503 };
    const config = {
      auth: { mode: "token", token },
      upstreams: [upstreamAt(backend, "payments", "127.0.0.1:8001")],
      alerts: {
        ...{ fireAfter: "0s", resolveAfter: "0s", groupWait: "0s" },
        receivers: [{ name: "chat", type: "webhook", url: receiver.url }],
      },
    };
    server = await startBuilt(["serve"], { config });
    demo = await startBuilt(["demo"]);
  });
  afterAll(() => Promise.all([demo, server, backend, receiver].map((each) => each?.stop())));

  test("every route in openapi.json, with its query parameters and the fields of its body", async () => {
    const document = await server.get("openapi.json");
    const operations = Object.entries(document.paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, about]) => [`${method.toUpperCase()} ${path}`, about]),
    );
    const inputs = operations.flatMap(([route, { parameters = [], requestBody }]) => [
      ...parameters
        .filter((parameter) => parameter.in === "query")
        .flatMap(({ name, schema }) => [name, ...namesIn(schema, document, name)])
        .map((name) => `${route} ?${name}`),
      ...namesIn(requestBody?.content["application/json"]?.schema, document).map(
        (name) => `${route} body ${name}`,
      ),
    ]);

    expectKept("routes", Object.keys(Object.fromEntries(operations)));
    expectKept("routeInputs", inputs);
  });

  test("every route answers", async () => {
    const watch = "prod-eu/nodes";
    const objects = () => demo.get(`objects?watch=${watch}`);
    await expect.poll(async () => (await objects()).total).toBeGreaterThan(0);
    const { from, to } = await demo.get("extent");
    const { scenarios, targets } = await demo.get("lab");
    const note = { from, text: "a note", author: "a test" };
    const bodies = {
      "POST notes": note,
      "PUT notes/{id}": note,
      "POST incidents": readFileSync("test/data/format-v1/incident.watchglass"),
      "POST incidents/save": { title: "An incident", from, to },
      "POST waits": { watch, key: (await objects()).objects[0].key, for: "delete" },
      "POST silences": { subject: "nothing", duration: "1h", reason: "a test", author: "a test" },
      "POST silences/{id}/end": { author: "a test" },
      "POST session": { token },
      "POST embed-tokens": { label: "a card", card: { view: "overview" }, lifetime: "1h" },
      "POST lab/faults": { target: targets.find(({ kind }) => kind === "link").id, action: "cut" },
      "PUT lab/background": { on: false },
      "POST lab/scenarios/{id}/run": { pace: "no such pace" },
    };
    // A scenario takes a minute, so it is enough that these refuse in their own way, and not with 404.
    const refusals = { run: 400, pause: 409, resume: 409, stop: 409, save: 409 };
    const queries = {
      objects: `watch=${watch}`,
      series: `id=watch-changes:${watch}&from=${from}&to=${to}`,
      ...Object.fromEntries(
        ["export", "timeline", "timeline.md", "timeline.csv"].map((name) => [
          name,
          `from=${from}&to=${to}`,
        ]),
      ),
    };

    // What a POST makes is read, changed and deleted by the routes that follow it.
    const ids = { lab: scenarios[0].id };
    const methods = ["POST", "GET", "PUT", "DELETE"];
    const turn = (route) => methods.indexOf(route.split(" ")[0]) * 2 + route.includes("{id}");
    const failures = [];
    for (const route of released.routes.toSorted((a, b) => turn(a) - turn(b))) {
      const short = route.replace("/api/v1/", "");
      const parts = short.split(/[ /]/);
      const [group, last] = [parts[1], parts.at(-1)];
      const query = group !== "card" && last in queries ? `?${queries[last]}` : "";
      const { status, body } = await (group === "session" ? server : demo).call(
        route.replace("{id}", ids[group]) + query,
        bodies[short],
      );
      if (status === 201) ids[group] = body.id;
      const refusal = group === "lab" ? refusals[last] : undefined;
      if (refusal ? status !== refusal : status >= 300) {
        failures.push(`${route}: ${status} ${body.detail}`);
      }
    }
    expect(failures).toEqual([]);
  });

  test("every page", async () => {
    expectKept("pages", await accepted(released.pages, (path) => demo.call(`GET ${path}`)));
  });

  test("every event type", async () => {
    const ask = (type) => server.call(`GET /api/v1/events?type=${type}`);

    expectKept("eventTypes", await accepted(released.eventTypes, ask));
  });

  test("every kind of alert", async () => {
    const silence = { subject: "nothing", duration: "1h", reason: "a test", author: "a test" };
    const ask = (kind) => server.call("POST /api/v1/silences", { ...silence, kind });

    expectKept("alertKinds", await accepted(released.alertKinds, ask));
  });

  test("every field of a webhook's body", async () => {
    await expect.poll(() => receiver.bodies.length).toBeGreaterThan(0);
    backend.answer = { status: 200 };

    await expectKeptSoon("webhookFields", () =>
      receiver.bodies.flatMap((body) =>
        [
          ...Object.keys(body),
          `version=${body.version}`,
          ...body.alerts.flatMap(Object.keys).map((field) => `alerts[].${field}`),
        ].map((field) => `${body.status} ${field}`),
      ),
    );
  });

  test("every socket message, with its fields", async () => {
    const seen = new Set();
    function connect(auth = {}) {
      const socket = io(demo.url, { auth, forceNew: true, reconnection: false });
      onTestFinished(() => void socket.close());
      return socket;
    }
    const socket = connect().onAny((name, message) => {
      seen.add(`server ${name}`);
      if (message?.constructor !== Object) return;
      for (const field of Object.keys(message)) seen.add(`server ${name}.${field}`);
      if (name !== "batch") return;
      if (message.events.some(({ type }) => type === "objects.digest")) {
        seen.add("server batch of objects.digest");
      }
    });
    // What a client sends is known to be understood by what comes back.
    socket.once("snapshot", ({ run, seq, watches, nodes }) => {
      const node = `${nodes[0].upstream}@${nodes[0].address}`;
      const series = `node-latency:${node}`;
      socket.emit("follow", "nonsense");
      socket.emit("follow", {
        watches: watches.map(({ id }) => id),
        nodes: [node],
        series: [series],
      });
      socket.on("objects", () => seen.add("client follow").add("client follow.watches"));
      socket.on("heartbeat", (heartbeat) => {
        if (JSON.stringify(heartbeat.nodes)?.includes(node)) seen.add("client follow.nodes");
        if (heartbeat.series.some(({ id }) => id === series)) seen.add("client follow.series");
      });

      let isFresh = false;
      connect({ resume: { run: run.id, seq } })
        .on("snapshot", () => (isFresh = true))
        .on("batch", ({ after }) => !isFresh && after === seq && seen.add("client auth.resume"));
    });

    await expectKeptSoon("socketMessages", () => [...seen]);
  });

  test("every metric, with its type and labels", async () => {
    // `cluster_failed_check` has no series until a check fails.
    const { targets } = await demo.get("lab");
    const { id } = targets.find(({ kind, group }) => kind === "api-server" && group === "prod-us");
    await demo.call("POST /api/v1/lab/faults", { target: id, action: "drain" });

    const seen = new Set();
    await expectKeptSoon("metrics", async () => {
      for (const each of [demo, server]) {
        for (const name of metricsIn((await each.call("GET /metrics")).body)) seen.add(name);
      }
      return [...seen];
    });
  });
});
