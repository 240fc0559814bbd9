import { Validator } from "@seriousme/openapi-schema-validator";
import { Ajv2020 } from "ajv/dist/2020";
import { expect, test, vi } from "vitest";
import { ask } from "@/test/ask";
import { serveForTest } from "@/test/serve-for-test";
import { createApi } from "./create-api";

vi.mock("./create-api", { spy: true });

test("the document is valid OpenAPI, and names the base path", async () => {
  const served = await (await serveForTest({ server: { basePath: "/wg" } })).get("openapi.json");
  expect(await new Validator().validate(served)).toEqual({ valid: true });
  expect(served.servers).toEqual([{ url: "/wg" }]);
});

test("it describes every route that there is, and no other", async () => {
  const { paths } = await (await serveForTest()).get("openapi.json");
  const described = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
  );
  const mounted = vi
    .mocked(createApi)
    .mock.results.at(-1)
    .value.routes.filter(({ method }) => method !== "ALL")
    .map(({ method, path }) => `${method} ${path.replace(":id", "{id}")}`);
  expect(new Set(described)).toEqual(new Set(mounted));
});

test("real requests and their answers fit it", async () => {
  const server = await serveForTest({
    alerts: {},
    upstreams: [{ id: "a", nodes: { "127.0.0.1:1": 1 } }],
  });
  const document = await server.get("openapi.json");
  const ajv = new Ajv2020({ strict: false, validateFormats: false });
  function expectToFit(value, { content }) {
    const { schema } = content["application/json"];
    const fits = ajv.compile({ ...schema, components: document.components });
    expect(fits(value) || fits.errors).toBe(true);
  }
  async function call(line, { id = "", query = "", body } = {}) {
    const [method, path] = line.split(" ");
    const { requestBody, responses } = document.paths[`/api/v1${path}`][method.toLowerCase()];
    const answer = await ask(server, `${method} /api/v1${path.replace("{id}", id)}?${query}`, {
      body,
    });
    if (body) expectToFit(body, requestBody);
    expect(responses, line).toHaveProperty(String(answer.status));
    expectToFit(answer.body, responses[answer.status]);
    return answer.body;
  }

  const { from, to } = await call("GET /extent");
  await call("POST /notes", { body: { from, text: "Seen", author: "on call" } });
  await call("POST /incidents/save", { body: { title: "Start", from, to } });
  await call("POST /embed-tokens", {
    body: { label: "A", card: { view: "watches" }, lifetime: "1h" },
  });
  const body = { subject: "*", duration: "1h", reason: "Maintenance", author: "on call" };
  const { id } = await call("POST /silences", { body });
  await call("POST /silences/{id}/end", { id, body: { author: "on call" } });
  const lists =
    "state events notes incidents waits alerts silences session embed-tokens card/timeline";
  for (const route of lists.split(" ")) await call(`GET /${route}`);

  for (const id of [
    "lab-forgotten-node",
    "lab-silent-watch",
    "lab-false-offline",
    "lab-stale-gateway",
  ]) {
    for (const route of ["state", "events", "timeline"])
      await call(`GET /incidents/{id}/${route}`, { id });
    await call("GET /incidents/{id}/objects", { id, query: "watch=gateway" });
    const range = new URLSearchParams(await call("GET /incidents/{id}/extent", { id }));
    await call("GET /incidents/{id}/series", { id, query: `id=cluster-latency:prod-eu&${range}` });
  }
});
