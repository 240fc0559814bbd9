import { expect, test } from "vitest";
import { ask, askSocket } from "@/test/ask";
import { serveForTest } from "@/test/serve-for-test";

test("pages, API and socket are under the base path, and nowhere else", async () => {
  const server = await serveForTest({ server: { basePath: "/tools/wg" } });
  const root = { url: new URL(server.url).origin };

  expect((await ask(root, "GET /tools/wg")).body).toBe("a page: /");
  expect((await ask(root, "GET /tools/wg/watches/?watch=a")).body).toBe("a page: /watches?watch=a");
  expect((await ask(root, "GET /tools/wg/readyz")).body).toBe("ok");
  expect((await askSocket(server)).snapshot.seq).toBeGreaterThan(0);

  expect(await ask(root, "GET /")).toMatchObject({
    status: 307,
    headers: { location: "/tools/wg" },
  });
  for (const path of ["/api/v1/state", "/tools/wgx", "/tools/wg/../api/v1/state"]) {
    expect((await ask(root, `GET ${path}`)).body).toMatchObject({
      status: 404,
      detail: expect.stringContaining("served under /tools/wg"),
    });
  }
  expect(await askSocket(root)).toBeUndefined();
});

test("a write to a page's address is refused, and told where the API is", async () => {
  expect(await ask(await serveForTest(), "POST /silences")).toMatchObject({
    status: 405,
    headers: { allow: "GET, HEAD" },
    body: { detail: expect.stringContaining("/api/v1") },
  });
});

test.each([
  [[], "frame-ancestors 'none'"],
  [["https://portal.example"], "frame-ancestors https://portal.example"],
])("with the frameAncestors %j, each answer has a strict policy of its own", async (list, rule) => {
  const server = await serveForTest({ server: { frameAncestors: list } });
  const policyOf = async (line) => (await ask(server, line)).headers["content-security-policy"];
  const policies = [await policyOf("GET /"), await policyOf("GET /api/v1/nothing")];

  expect(policies[0]).not.toBe(policies[1]);
  for (const policy of policies) {
    expect(policy.split("; ")).toEqual(expect.arrayContaining(["default-src 'none'", rule]));
    expect(policy).not.toContain("unsafe-");
  }
});
