import { expect, test } from "vitest";
import { ask, askSocket } from "@/test/ask";
import { serveForTest } from "@/test/serve-for-test";
import { CLIENT, LDAP_GROUP, startProvider } from "@/test/start-provider";
import { stopAfterTest } from "@/test/stop-after-test";

/** Nothing is sent there: the test hands each request for it to a server of its choice. */
const HOME = "https://ops.example/wg";
const token = "for-prometheus-only";
const viaProxy = { host: "ops.example", "x-forwarded-proto": "https" };

async function setUp(providerConfig) {
  const provider = await stopAfterTest(startProvider());
  provider.register([`${HOME}/sign-in/callback`], providerConfig);
  const auth = { mode: "oidc", issuer: provider.issuer, ...CLIENT, token };
  const groups = { editorGroups: ["sre", LDAP_GROUP], viewerGroups: ["staff"] };
  const serve = (more, kept) =>
    serveForTest({ server: { basePath: "/wg" }, auth: { ...auth, ...groups, ...more } }, kept);
  return { provider, serve };
}

const pairsOf = (lines = []) => lines.map((line) => line.split(";")[0]);
const cookieOf = ({ headers }) =>
  pairsOf(headers["set-cookie"])
    .filter((pair) => !pair.endsWith("="))
    .join("; ");

/** Goes as far as the provider's redirect back. */
async function setOut(server, login, next = "/") {
  const query = new URLSearchParams({ next });
  const started = await ask(server, `GET /sign-in/start?${query}`, viaProxy);
  const jar = [];
  let url = started.headers.location;
  while (!url.startsWith(HOME)) {
    const form = url.includes("/interaction/") && { method: "POST", body: `login=${login}` };
    const headers = { cookie: jar.join("; ") };
    const answer = await fetch(url, { ...form, headers, redirect: "manual" });
    expect(answer.status, await answer.text()).toBe(303);
    jar.unshift(...pairsOf(answer.headers.getSetCookie()));
    url = new URL(answer.headers.get("location"), url).href;
  }
  const finish = (at = server, cookie = cookieOf(started)) =>
    ask(at, `GET ${url.slice(HOME.length)}`, { ...viaProxy, cookie });
  return { started, finish };
}

const signIn = async (...args) => (await setOut(...args)).finish();
const sessionOf = async (server, answer) =>
  (await ask(server, "GET /api/v1/session", { cookie: cookieOf(answer) })).body;
const lastFailure = ({ logged }) => logged.findLast((line) => line.includes("a sign-in failed"));

test.each([
  ["only at the userinfo endpoint", {}],
  [
    "in the ID token",
    {
      conformIdTokenClaims: false,
      features: { devInteractions: { enabled: false }, userinfo: { enabled: false } },
    },
  ],
])("roles and names come from claims that are %s", async (_, providerConfig) => {
  const server = await (await setUp(providerConfig)).serve();
  for (const [login, user, role] of [
    ["on-call", "On-call 当番", "editor"],
    ["support", "support@example.com", "viewer"],
    ["directory", "directory@example.com", "editor"],
  ]) {
    expect(await sessionOf(server, await signIn(server, login))).toMatchObject({ user, role });
  }
  for (const [login, words] of [
    ["sales", "Sales is in none of the groups"],
    ["guest", 'sent no \\"groups\\" claim'],
    ["stranger", "did not let you in: there is no such account"],
  ]) {
    const refused = await signIn(server, login);
    expect([refused.status, cookieOf(refused)]).toEqual([403, ""]);
    expect(lastFailure(server)).toContain(words);
  }
});

test("other claims can be named, and the token only reads", async () => {
  const claims = { userClaim: "sub", groupsClaim: "realm_access.roles", editorGroups: "admin" };
  const server = await (await setUp()).serve(claims);
  expect(await sessionOf(server, await signIn(server, "directory"))).toMatchObject({
    user: "directory",
    role: "editor",
  });
  expect(await server.get("session")).toMatchObject({ role: "viewer" });
  expect((await ask(server, "POST /api/v1/session", { body: { token } })).status).toBe(409);
});

test("a sign-in that begins on one server ends on another, once, and only in its own browser", async () => {
  const { serve } = await setUp();
  const [one, other] = [await serve(), await serve()];
  const { started, finish } = await setOut(one, "on-call", "/watches?q=a%20b#view");
  expect(started.headers["set-cookie"]).toEqual([
    expect.stringMatching(/; Max-Age=900; Path=\/wg\/sign-in; HttpOnly; Secure; SameSite=Lax$/),
  ]);

  const stranger = await ask(one, "GET /sign-in/start", viaProxy);
  for (const cookie of ["", cookieOf(stranger)]) {
    expect((await finish(other, cookie)).status).toBe(400);
    expect(lastFailure(other)).toContain("not begun in this browser");
  }

  const finished = await finish(other, `${cookieOf(stranger)}; ${cookieOf(started)}`);
  expect(finished.headers.location).toBe(`${HOME}/watches?q=a%20b#view`);
  expect(await sessionOf(other, finished)).toMatchObject({ role: "editor" });

  const again = await finish(one);
  expect([again.status, cookieOf(again)]).toEqual([400, ""]);
  expect(lastFailure(one)).toContain("refused the code");

  const nameOf = (answer) => cookieOf(answer).split("=")[0];
  expect(nameOf(await signIn(one, "support"))).toBe(nameOf(finished));
});

test("it leads only to our own pages, and abandoned attempts do not pile up", async () => {
  const server = await (await setUp()).serve();
  for (const [next, path] of [
    ["https://elsewhere.example", "/"],
    ["//elsewhere.example", "/elsewhere.example"],
    ["/a\r\nb", "/"],
    [`/${"a".repeat(5000)}`, "/"],
  ]) {
    expect((await signIn(server, "support", next)).headers.location).toBe(HOME + path);
  }
  const cookie = [1, 2, 3, 4].map((n) => `watchglass_attempt_${n}=x`).join("; ");
  const { headers } = await ask(server, "GET /sign-in/start", { ...viaProxy, cookie });
  expect(pairsOf(headers["set-cookie"]).slice(0, -1)).toEqual([
    "watchglass_attempt_1=",
    "watchglass_attempt_2=",
  ]);
});

test("a browser that came by another address is moved to the public one first", async () => {
  const { provider } = await setUp();
  const server = await serveForTest({
    server: { basePath: "/wg", publicUrl: HOME },
    auth: { mode: "oidc", issuer: provider.issuer, ...CLIENT, token },
  });
  const { location } = (await ask(server, "GET /sign-in/start?next=%2Falerts")).headers;
  expect(location).toBe(`${HOME}/sign-in/start?next=%2Falerts&moved`);
  const onward = await ask(server, `GET ${location.slice(HOME.length)}`);
  expect(new URL(onward.headers.location).origin).toBe(provider.issuer);
});

test("a sign-in outlasts a restart and its provider, but not its time or a change of groups", async () => {
  const { provider, serve } = await setUp();
  const [first, brief] = [await serve(), await serve({ sessionLifetime: "5s" })];
  const socket = await askSocket(brief, { cookie: cookieOf(await signIn(brief, "support")) });
  expect(socket.connected).toBe(true);
  const signedIn = await signIn(first, "support");
  const halfway = await setOut(first, "on-call");
  await provider.stop();
  await first.stop();

  const second = await serve({}, first);
  expect(await sessionOf(second, signedIn)).toMatchObject({ role: "viewer" });
  expect((await halfway.finish(second)).status).toBe(502);
  expect(lastFailure(second)).toContain("cannot be reached");
  await second.stop();
  const third = await serve({ viewerGroups: ["others"] }, first);
  expect(await sessionOf(third, signedIn)).toMatchObject({ status: 401 });
  await expect.poll(() => socket.connected).toBe(false);
});

test("a wrong secret or issuer is named, and no secret is logged", async () => {
  const { provider, serve } = await setUp();
  const server = await serve({ clientSecret: "hunter2" });
  expect((await signIn(server, "on-call")).status).toBe(502);
  expect(lastFailure(server)).toContain("refused auth.clientId or auth.clientSecret");
  expect(server.logged.join()).not.toContain("hunter2");

  for (const [issuer, words] of [
    [provider.issuer.replace("localhost", "127.0.0.1"), `calls itself ${provider.issuer}`],
    [`${provider.issuer}/realms/ops`, "answered HTTP 404"],
  ]) {
    const misled = await serve({ issuer });
    expect((await ask(misled, "GET /sign-in/start", viaProxy)).status).toBe(502);
    expect(lastFailure(misled)).toContain(words);
  }
});
