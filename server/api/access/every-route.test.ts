import { expect, test, vi } from "vitest";
import { views } from "@/components/data/address/paths";
import { cardViews } from "@/lib/model/card";
import { ask, askSocket } from "@/test/ask";
import { serveForTest } from "@/test/serve-for-test";
import { createApi } from "../create-api";

vi.mock("../create-api", { spy: true });

const readings = [
  "state",
  "health",
  "page",
  "report",
  "report.md",
  "changes",
  "trend",
  "report.csv",
  "extent",
  "events",
  "objects",
  "series",
  "notes",
  "export",
].concat(["timeline", "timeline.md", "timeline.csv"]);

/** Each route, under the least that gets through to it. `embed` is a token for the timeline card. */
const routes = {
  nobody: ["GET /livez", "GET /readyz", "POST /api/v1/session", "DELETE /api/v1/session"],
  embed: ["GET /api/v1/session", "GET /api/v1/card/timeline"],
  viewer: [
    "GET /metrics",
    "GET /api/v1/openapi.json",
    "GET /api/v1/replicas",
    ...readings.flatMap((name) => [`GET /api/v1/${name}`, `GET /api/v1/incidents/:id/${name}`]),
    "GET /api/v1/incidents",
    "GET /api/v1/incidents/:id",
    "GET /api/v1/waits",
    "GET /api/v1/waits/:id",
    "GET /api/v1/alerts",
    "GET /api/v1/silences",
    "GET /api/v1/silences/matches",
    ...["", "/scenarios", "/scenarios/:id"].map((path) => `GET /api/v1/lab${path}`),
  ],
  editor: [
    "POST /api/v1/notes",
    "PUT /api/v1/notes/:id",
    "DELETE /api/v1/notes/:id",
    "POST /api/v1/incidents",
    "POST /api/v1/incidents/save",
    "DELETE /api/v1/incidents/:id",
    "POST /api/v1/waits",
    "DELETE /api/v1/waits/:id",
    "POST /api/v1/receivers/:id/test",
    "POST /api/v1/silences",
    "POST /api/v1/silences/:id/end",
    "GET /api/v1/embed-tokens",
    "POST /api/v1/embed-tokens",
    "DELETE /api/v1/embed-tokens/:id",
    ...["run", "pause", "resume", "stop", "save"].map(
      (verb) => `POST /api/v1/lab/scenarios/:id/${verb}`,
    ),
    "POST /api/v1/lab/faults",
    "DELETE /api/v1/lab/faults",
    "PUT /api/v1/lab/background",
  ],
};

const pages = {
  nobody: ["GET /sign-in", "GET /icon.svg", "GET /_next/static/chunks/a.js"],
  embed: ["GET /embed/timeline"],
  viewer: [
    ...Object.values(views).map(({ path }) => `GET ${path}`),
    ...cardViews.filter((view) => view !== "timeline").map((view) => `GET /embed/${view}`),
    "GET /_next/image",
    "GET /api/v1/unknown",
  ],
  editor: ["POST /", "POST /sign-in", "POST /api/v1/unknown"],
};

const callers = Object.keys(routes);
const auth = {
  mode: "proxy",
  token: "for-prometheus-only",
  trustedProxies: "127.0.0.1",
  editorGroups: "sre",
};
const editor = { "x-forwarded-user": "on-call", "x-forwarded-groups": "sre" };

test("the table has every route", async () => {
  await serveForTest();
  const mounted = vi.mocked(createApi).mock.results.at(-1).value.routes;
  const lines = mounted
    .filter(({ method }) => method !== "ALL")
    .map(({ method, path }) => `${method} ${path}`);
  expect(Object.values(routes).flat().sort()).toEqual([...new Set(lines)].sort());
});

test.each(callers)(
  "a caller who is %s gets through to those routes and no others",
  async (caller) => {
    const server = await serveForTest({ auth, server: { basePath: "/wg" } });
    const body = { label: "Portal", card: { view: "timeline" }, lifetime: "1h" };
    const { token } = (await ask(server, "POST /api/v1/embed-tokens", { ...editor, body })).body;
    const headers = {
      nobody: {},
      embed: { authorization: `Bearer ${token}` },
      viewer: { "x-forwarded-user": "visitor" },
      editor,
    }[caller];

    const [got, expected] = [{}, {}];
    for (const needed of callers) {
      for (const line of [...routes[needed], ...pages[needed]]) {
        const { status } = await ask(server, line, headers);
        got[line] = status === 401 || status === 403 ? status : "through";
        const refusal = caller === "nobody" ? 401 : 403;
        expected[line] = callers.indexOf(caller) >= callers.indexOf(needed) ? "through" : refusal;
      }
    }
    expect(got).toEqual(expected);
    for (const transports of [["polling"], ["websocket"]]) {
      expect((await askSocket(server, headers, { transports })) !== undefined).toBe(
        caller !== "nobody",
      );
    }
  },
);

test("no write is taken from a page of another origin, whoever is signed in there", async () => {
  const server = await serveForTest({ auth });
  const writes = Object.values(routes)
    .flat()
    .filter((line) => !line.startsWith("GET"));
  for (const line of writes) {
    const { body } = await ask(server, line, { ...editor, origin: "https://elsewhere.example" });
    expect(body, line).toMatchObject({ status: 403, detail: expect.stringContaining("elsewhere") });
  }
});
