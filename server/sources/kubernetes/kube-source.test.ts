import { once } from "node:events";
import { createServer, get } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { runWatch } from "@/test/run-watch";
import { KubeSource, MAX_EVENT_BYTES } from "./kube-source";

const pod = (name, resourceVersion, labels = undefined) => ({
  metadata: { name, uid: name, resourceVersion, labels },
});
const line = (type, object) => `${JSON.stringify({ type, object })}\n`;
const stream = (response) => response.writeHead(200, { "content-type": "application/json" });

/** Replies that a real API server cannot be made to give. Each script answers one watch. */
async function scriptedServer(...scripts) {
  const store = { version: "10", head: "99", items: [pod("a", "5")], lists: 0, watches: [] };
  const server = createServer((request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, "http://scripted");
    if (pathname === "/api/v1") {
      const resources = [{ name: "pods", kind: "Pod", namespaced: true }];
      response.end(JSON.stringify({ resources }));
    } else if (query.has("watch")) {
      store.watches.push({ from: query.get("resourceVersion"), at: performance.now() });
      (scripts.shift() ?? (() => stream(response).flushHeaders()))(response, store);
    } else {
      if (query.get("limit") !== "1") store.lists += 1;
      const metadata = {
        resourceVersion:
          query.get("limit") === "1"
            ? ((query.has("fieldSelector") ? store.headOfNone : undefined) ?? store.head)
            : store.version,
        continue: null,
      };
      response.end(JSON.stringify({ metadata, items: store.items }));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const api = {
    get: (path, { signal }) =>
      new Promise((resolve, reject) => {
        const target = { host: "127.0.0.1", port: server.address().port, path, agent: false };
        get({ ...target, signal }, resolve).on("error", reject);
      }),
  };
  const watch = runWatch(new KubeSource(api, { resource: "pods" }));
  const recovered = async (watches) => {
    await expect.poll(() => store.watches.length).toBe(watches);
    await watch.until("live");
  };
  return { store, watch, recovered };
}

test("a clean end reconnects from the last event or bookmark, and never leaves live", async () => {
  const { store, watch, recovered } = await scriptedServer(
    (response) => stream(response).end(line("ADDED", pod("b", "11"))),
    (response) => stream(response).end(line("BOOKMARK", { metadata: { resourceVersion: "20" } })),
  );
  await recovered(3);
  expect(store.watches.map(({ from }) => from)).toEqual(["10", "11", "20"]);
  expect(watch.statuses().map(({ to }) => to)).toEqual(["live"]);
  expect(watch.changes()).toEqual(["added b"]);
});

test.each([
  ["a status", (response, gone) => response.writeHead(410).end(JSON.stringify(gone))],
  ["an event", (response, gone) => stream(response).end(line("ERROR", gone))],
])("a 410 as %s leads to a resync", async (_form, answer) => {
  const { store, watch, recovered } = await scriptedServer((response, store) => {
    Object.assign(store, { version: "30", items: [pod("b", "25")] });
    answer(response, { kind: "Status", code: 410, message: "too old resource version: 10 (20)" });
  });
  await recovered(2);
  expect(watch.resyncs()).toMatchObject([
    {
      cause: "expired",
      from: "10",
      to: "30",
      detail: "HTTP 410: too old resource version: 10 (20)",
    },
  ]);
  expect(watch.changes()).toEqual(["added b?", "deleted a?"]);
  expect(store.watches[1].from).toBe("30");
});

test("empty 200s that close at once are backed off from and shown, with no relist", async () => {
  const empty = (response) => stream(response).end();
  const { store, watch, recovered } = await scriptedServer(empty, empty, empty, empty);
  await recovered(5);
  expect(watch.statuses().map(({ to }) => to)).toEqual([
    "live",
    "retrying",
    "retrying",
    "retrying",
    "live",
  ]);
  expect(watch.errors()[0]).toMatch(/closes it at once/);
  expect(store.watches[4].at - store.watches[0].at).toBeGreaterThan(1500);
  expect(store.lists).toBe(1);
});

test.each([
  ["a Status", JSON.stringify({ kind: "Status", code: 429, message: "Too many requests" })],
  ["plain text", "Too many requests\n"],
])("a 429 in %s is waited out for its Retry-After, with no relist", async (_form, body) => {
  const { store, watch, recovered } = await scriptedServer((response) =>
    response.writeHead(429, { "retry-after": "2" }).end(body),
  );
  await recovered(2);
  expect(watch.errors()).toEqual(["HTTP 429: Too many requests"]);
  expect(store.watches[1].at - store.watches[0].at).toBeGreaterThan(1990);
  expect(store.lists).toBe(1);
});

test.each([502, 200])(
  "a proxy's HTML page with status %i shows by its title alone",
  async (status) => {
    const page =
      "<html><title>Bad Gateway</title><body>Authorization: Bearer hunter2</body></html>\n";
    const { store, watch, recovered } = await scriptedServer((response) =>
      response.writeHead(status, { "content-type": "text/html" }).end(page),
    );
    await recovered(2);
    expect(watch.errors()).toEqual([
      `HTTP ${status}: an HTML page came in place of the API server's answer ("Bad Gateway")`,
    ]);
    expect(store.lists).toBe(1);
  },
);

test("a proxy's own JSON error shows in its words", async () => {
  const { watch, recovered } = await scriptedServer((response) =>
    response.writeHead(403).end('{"error":"denied by the bastion"}'),
  );
  await recovered(2);
  expect(watch.errors()).toEqual(["HTTP 403: denied by the bastion"]);
});

test("an ERROR event other than 410 is shown, and the watch resumes from its cursor", async () => {
  const failure = line("ERROR", { code: 500, message: "etcdserver: no leader" });
  const { store, watch, recovered } = await scriptedServer((response) =>
    stream(response).end(line("ADDED", pod("b", "11")) + failure),
  );
  await recovered(2);
  expect(watch.errors()).toEqual(["HTTP 500: etcdserver: no leader"]);
  expect(store).toMatchObject({ lists: 1, watches: [{ from: "10" }, { from: "11" }] });
});

test("an event split in the middle of a character is read whole", async () => {
  const bytes = Buffer.from(line("ADDED", pod("b", "11", { team: "心跳" })));
  const middle = bytes.indexOf("心") + 1;
  const { watch } = await scriptedServer((response) => {
    stream(response).write(bytes.subarray(0, middle));
    response.write(bytes.subarray(middle));
  });
  await expect.poll(watch.changes).toEqual(["added b"]);
  expect(watch.reporter.ofType("object.changed")[0].after.labels).toEqual({ team: "心跳" });
});

test.each([
  ["ends", (response) => response.end(), /ended in the middle of an event/],
  ["breaks", (response) => response.socket.destroy(), /connection broke/],
])(
  "a stream that %s inside an event is resumed, and the event comes again",
  async (_how, end, words) => {
    const event = line("ADDED", pod("b", "11"));
    const { watch } = await scriptedServer(
      (response) => stream(response).write(event.slice(0, 30), () => end(response)),
      (response) => stream(response).write(event),
    );
    await expect.poll(watch.changes).toEqual(["added b"]);
    expect(watch.errors()).toEqual([expect.stringMatching(words)]);
  },
);

test.each([
  ["undecodable", '{"type":"ADDED","object":{"data":hunter2\n'],
  ["undecodable", line("ADDED", { metadata: { name: "hunter2" } })],
  ["oversized", `{"hunter2":"${"x".repeat(MAX_EVENT_BYTES)}`],
])(
  "an %s event is reported without its content, and a resync finds what it held",
  async (cause, text) => {
    const { watch, recovered } = await scriptedServer((response, store) => {
      Object.assign(store, {
        version: "12",
        items: [pod("a", "5"), pod("b", "11"), pod("c", "12")],
      });
      stream(response).write(line("ADDED", pod("b", "11")) + text);
    });
    await recovered(2);
    expect(watch.changes()).toEqual(["added b", "added c?"]);
    expect(watch.resyncs()).toMatchObject([{ cause, from: "11", to: "12" }]);
    expect(watch.errors()).toEqual([watch.resyncs()[0].detail]);
    expect(JSON.stringify(watch.reporter.events)).not.toContain("hunter2");
  },
);

test("an API that gives an empty list an old version is not taken for restored", async () => {
  const { watch, recovered } = await scriptedServer((response, store) => {
    store.headOfNone = "1";
    stream(response).end(line("ADDED", pod("b", "11")));
  });
  await recovered(2);
  expect(watch.errors()).toEqual([]);
});

test("Karmada's search proxy is refused by name, and never reaches a drift", async () => {
  const { store, watch } = await scriptedServer();
  // As its source makes them: each member's version, as JSON in base64.
  store.version = Buffer.from('{"member1":"5","member2":"812"}').toString("base64url");
  await watch.until("failed");
  expect(watch.state().error).toMatch(/Karmada's search proxy.*each member as a cluster/);
  expect(store.watches).toEqual([]);
});
