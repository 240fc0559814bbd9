import {
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { Manager } from "socket.io-client";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { ask, askSocket } from "@/test/ask";
import { scratchForTest } from "@/test/scratch-for-test";
import { serveForTest } from "@/test/serve-for-test";
import { parseConfig } from "@/server/config/parse-config";
import { openAccessControl } from "./access-control";
import { LIMITS } from "./limits";
import { GuessLimiter } from "./secrets";

const token = "a-token-that-nobody-would-guess";
const bearer = (secret = token) => ({ authorization: `Bearer ${secret}` });
const withToken = (more) => ({ auth: { mode: "token", token, ...more } });
const status = async (...args) => (await ask(...args)).status;
const STATE = "GET /api/v1/state";

async function signIn(server) {
  const { headers } = await ask(server, "POST /api/v1/session", { body: { token } });
  return { cookie: headers["set-cookie"][0].split(";")[0] };
}

async function mint(server, lifetime = "1h") {
  const body = { label: "Portal", card: { view: "clusters", q: "prod" }, lifetime };
  return (await ask(server, "POST /api/v1/embed-tokens", { body, ...bearer() })).body;
}

describe("with no sign-in", () => {
  test.each([
    [{}, "localhost:4680", 200],
    [{}, "[::1]:4680", 200],
    [{}, "portal.example", 403],
    [{ auth: { mode: "none" } }, "portal.example", 403],
    [{ server: { allowedHosts: "Portal.example" } }, "portal.example:8443", 200],
    [{ server: { publicUrl: "https://portal.example" } }, "portal.example", 200],
    [{ server: { publicUrl: "https://portal.example" } }, "other.example", 403],
    [{ server: { allowedHosts: "*" } }, "other.example", 200],
  ])("%j answers to the name %s with %i", async (config, host, expected) => {
    const server = await serveForTest(config);
    expect(await status(server, "GET /", { host })).toBe(expected);
    // The polling client would send a Host of its own.
    const socket = await askSocket(server, { host }, { transports: ["websocket"] });
    expect(socket !== undefined).toBe(expected === 200);
  });

  test("a page from another origin gets no socket and may not write", async () => {
    const server = await serveForTest({ server: { publicUrl: "https://ops.example" } });
    for (const [origin, isOurs] of [
      [server.url, true],
      ["https://ops.example", true],
      ["http://portal.example", false],
      ["null", false],
    ]) {
      expect((await askSocket(server, { origin })) !== undefined).toBe(isOurs);
      expect(await status(server, "DELETE /api/v1/notes/1", { origin })).toBe(isOurs ? 404 : 403);
    }
  });
});

test("a socket over the limit is refused until another has closed", async () => {
  const limit = vi.spyOn(LIMITS, "sockets", "get").mockReturnValue(2);
  onTestFinished(() => limit.mockRestore());
  const server = await serveForTest();
  const open = () => askSocket(server, {}, { transports: ["websocket"] });
  const [first, second] = [await open(), await open()];
  expect([first.connected, second.connected]).toEqual([true, true]);
  expect(await open()).toBeUndefined();
  first.close();
  await expect.poll(async () => (await open())?.connected).toBe(true);
});

describe("with a token", () => {
  test("the bearer and a sign-in get in, and the token in a URL does not", async () => {
    const server = await serveForTest(withToken());
    expect(await status(server, STATE, bearer())).toBe(200);
    expect(await status(server, STATE, await signIn(server))).toBe(200);
    expect(await status(server, STATE, bearer("wrong"))).toBe(401);
    expect(await status(server, `${STATE}?token=${token}`)).toBe(401);
    expect(await status(server, STATE, { cookie: "watchglass_session=made-up" })).toBe(401);
    expect(await status(server, STATE, { "x-forwarded-user": "root" })).toBe(401);
  });

  test("a browser is shown the sign-in page in place of the one it asked for", async () => {
    const server = await serveForTest(withToken());
    expect(await ask(server, "GET /watches?watch=gw", { accept: "text/html" })).toMatchObject({
      status: 401,
      body: "a page: /sign-in?watch=gw",
    });
  });

  test("the cookie is kept from scripts, other sites, other paths and plain http", async () => {
    const server = await serveForTest({ ...withToken(), server: { basePath: "/wg" } });
    const request = { body: { token }, "x-forwarded-proto": "https" };
    const [cookie] = (await ask(server, "POST /api/v1/session", request)).headers["set-cookie"];
    expect(cookie).toMatch(/; Max-Age=43200; Path=\/wg; HttpOnly; Secure; SameSite=Lax$/);
    expect(cookie).not.toContain(token);
  });

  test("the cookie is not Secure for a browser that has come over plain http", async () => {
    const server = await serveForTest({
      ...withToken(),
      server: { publicUrl: "https://ops.example" },
    });
    const cookieFor = async (origin) =>
      (await ask(server, "POST /api/v1/session", { body: { token }, origin })).headers[
        "set-cookie"
      ][0];
    expect(await cookieFor("https://ops.example")).toContain("Secure");
    expect(await cookieFor(server.url)).not.toContain("Secure");
  });

  test("a socket closes when its sign-in expires or is ended", async () => {
    const brief = await serveForTest(withToken({ sessionLifetime: "3s" }));
    const lasting = await serveForTest(withToken());
    for (const server of [brief, lasting]) {
      const cookie = await signIn(server);
      const socket = await askSocket(server, cookie);
      expect(socket.connected).toBe(true);
      if (server === lasting) await ask(server, "DELETE /api/v1/session", cookie);
      await expect.poll(() => socket.connected).toBe(false);
      expect(await status(server, STATE, cookie)).toBe(401);
      expect(await askSocket(server, cookie)).toBeUndefined();
    }
  });

  test("a sign-in survives a restart, but not a change of the token", async () => {
    const first = await serveForTest(withToken());
    const cookie = await signIn(first);
    await first.stop();
    const second = await serveForTest(withToken(), first);
    expect(await status(second, STATE, cookie)).toBe(200);
    await second.stop();
    const third = await serveForTest(withToken({ token: `${token}-2` }), first);
    expect(await status(third, STATE, cookie)).toBe(401);
  });

  test("two servers on one host have a cookie each, and one server's replicas have the same", async () => {
    const nameOf = ({ cookie }) => cookie.split("=")[0];
    const servers = [await serveForTest(withToken()), await serveForTest(withToken())];
    const [one, other] = await Promise.all(servers.map(signIn));
    expect(nameOf(one)).not.toBe(nameOf(other));
    const both = { cookie: `${one.cookie}; ${other.cookie}` };
    const { headers } = await ask(servers[0], "DELETE /api/v1/session", both);
    expect(headers["set-cookie"]).toEqual([expect.stringContaining(`${nameOf(one)}=; Max-Age=0`)]);
    expect(await Promise.all(servers.map((each) => status(each, STATE, both)))).toEqual([401, 200]);

    const replica = { ...withToken(), server: { publicUrl: "https://ops.example" } };
    const [first, second] = [await serveForTest(replica), await serveForTest(replica)];
    expect(nameOf(await signIn(first))).toBe(nameOf(await signIn(second)));
  });

  test("a sign-out that cannot be written says so, and is written once it can be", async () => {
    const first = await serveForTest(withToken());
    const cookie = await signIn(first);
    const file = join(first.dir, "data/sign-ins.json");
    renameSync(file, `${file}.aside`);
    mkdirSync(file);
    expect(await ask(first, "DELETE /api/v1/session", cookie)).toMatchObject({
      status: 503,
      headers: { "set-cookie": [expect.stringContaining("=; Max-Age=0")] },
      body: { detail: expect.stringContaining("would sign in after a restart") },
    });
    expect(await status(first, STATE, cookie)).toBe(401);

    rmdirSync(file);
    renameSync(`${file}.aside`, file);
    await first.stop();
    expect(await status(await serveForTest(withToken(), first), STATE, cookie)).toBe(401);
  });

  test("a sign-out or a revocation on another replica ends a socket's pass within 2 s", async () => {
    const lists = {};
    function list(name) {
      const change = async (edit) => void (lists[name].items = edit(lists[name].items));
      return (lists[name] ??= { items: [], change });
    }
    const open = () => openAccessControl(parseConfig(withToken(), { dir: "/" }), { list });
    const [here, elsewhere] = [await open(), await open()];
    const user = here.signIns.callerWith(await elsewhere.signIns.begin(60_000));
    const minted = await elsewhere.embedTokens.mint({ label: "Portal", card: {} }, 60_000);
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const over = new Set();
    for (const caller of [user, here.embedTokens.callerWith(minted.token)]) {
      here.whenOver(caller, () => over.add(caller.role));
    }
    vi.advanceTimersByTime(2000);
    expect([...over]).toEqual([]);
    await elsewhere.signIns.end([user.id]);
    await elsewhere.embedTokens.revoke(minted.id);
    vi.advanceTimersByTime(1000);
    expect([...over]).toEqual(["editor", "embed"]);
  });

  test("guessing shuts out one client behind the proxy, and nobody who is signed in", async () => {
    const server = await serveForTest(withToken({ trustedProxies: "127.0.0.1" }));
    const cookie = await signIn(server);
    const guesser = (index) => ({
      "x-forwarded-for": `10.9.9.${index}, 192.0.2.1:${5000 + index}`,
    });
    for (let index = 0; index < LIMITS.attempts; index++) {
      const guess = { ...guesser(index), body: { token: "wrong" } };
      expect(await status(server, "POST /api/v1/session", guess)).toBe(401);
    }
    expect(await ask(server, STATE, { ...guesser(99), ...bearer() })).toMatchObject({
      status: 429,
      headers: { "retry-after": expect.stringMatching(/^\d+$/) },
    });
    expect(await status(server, STATE, { ...guesser(99), ...cookie })).toBe(200);
    expect(await status(server, STATE, { "x-forwarded-for": "192.0.2.2", ...bearer() })).toBe(200);
  });

  test("an address may try again once its window is over", () => {
    let now = 0;
    const guesses = new GuessLimiter(() => now);
    for (let index = 0; index < LIMITS.attempts; index++) guesses.check("a", () => false);
    now = LIMITS.attemptWindowMs - 1;
    expect(() => guesses.check("a", () => true)).toThrow("try again in 1 s");
    now++;
    expect(guesses.check("a", () => true)).toBe(true);
  });
});

describe("behind a proxy", () => {
  const auth = {
    mode: "proxy",
    token,
    trustedProxies: "127.0.0.0/31",
    editorGroups: "sre",
    viewerGroups: "staff",
  };
  const as = (groups, user = "on-call") => ({
    "x-forwarded-user": user,
    "x-forwarded-groups": groups,
  });
  const session = async (server, headers) =>
    (await ask(server, "GET /api/v1/session", headers)).body;

  test("roles come from groups, and the token only reads", async () => {
    const server = await serveForTest({ auth });
    expect(await session(server, as("staff, sre"))).toMatchObject({
      role: "editor",
      user: "on-call",
    });
    expect(await session(server, as("staff,sre-interns"))).toMatchObject({ role: "viewer" });
    expect(await session(server, as("sales"))).toMatchObject({ status: 403 });
    expect(await session(server, as("sre", ""))).toMatchObject({ status: 401 });
    expect(await session(server, as("sre", ["a", "b"]))).toMatchObject({ status: 400 });
    expect(await session(server, bearer())).toMatchObject({ role: "viewer" });
  });

  test("identity headers from any other address are not believed", async () => {
    const server = await serveForTest({ auth: { ...auth, trustedProxies: "192.0.2.1" } });
    expect(await session(server, { ...as("sre"), "x-forwarded-for": "192.0.2.1" })).toMatchObject({
      status: 401,
      detail: expect.stringContaining("127.0.0.1 is not in auth.trustedProxies"),
    });
    expect(await askSocket(server, as("sre"))).toBeUndefined();
  });

  test("a note is signed by the user whom the proxy names", async () => {
    const server = await serveForTest({ auth });
    const body = { from: new Date().toISOString(), text: "Rolled back", author: "the boss" };
    const user = Buffer.from("équipe-réseau").toString("latin1");
    const written = await fetch(`${server.url}/api/v1/notes`, {
      method: "POST",
      headers: as("sre", user),
      body: JSON.stringify(body),
    });
    expect(await written.json()).toMatchObject({ author: "équipe-réseau" });
  });

  test("a socket has to come through the proxy again", async () => {
    const server = await serveForTest({ auth: { ...auth, sessionLifetime: "1s" } });
    const socket = await askSocket(server, as("staff"));
    await expect.poll(() => socket.connected).toBe(false);
  });
});

describe("an embed token", () => {
  test("survives a restart, is told only once, and is in no file and no log", async () => {
    const first = await serveForTest(withToken());
    const { token: secret, ...listed } = await mint(first);
    await first.stop();
    const second = await serveForTest(withToken(), first);

    expect(await second.get("embed-tokens")).toEqual({ tokens: [listed] });
    expect((await ask(second, `GET /api/v1/session?token=${secret}`)).body).toMatchObject({
      role: "embed",
      card: { view: "clusters", q: "prod" },
    });
    expect(await status(second, `GET /nothing?token=${secret}`)).toBe(403);
    const data = join(first.dir, "data");
    const files = readdirSync(data).map((name) => readFileSync(join(data, name), "latin1"));
    expect([...files, ...first.logged, ...second.logged].join()).not.toContain(secret);
  });

  test("loses its socket when it is revoked or expires", async () => {
    const server = await serveForTest(withToken());
    for (const lifetime of ["1h", "3s"]) {
      const minted = await mint(server, lifetime);
      const socket = await askSocket(server, {}, { query: { token: minted.token } });
      if (lifetime === "1h")
        await ask(server, `DELETE /api/v1/embed-tokens/${minted.id}`, bearer());
      await expect.poll(() => socket.connected).toBe(false);
      expect(await status(server, "GET /api/v1/session", bearer(minted.token))).toBe(401);
    }
    expect(await server.get("embed-tokens")).toEqual({ tokens: [] });
  });

  test("keeps no socket that was admitted before it was revoked and joined after", async () => {
    const server = await serveForTest(withToken());
    const minted = await mint(server);
    const manager = new Manager(server.url, {
      query: { token: minted.token },
      reconnection: false,
    });
    onTestFinished(() => void manager.engine.close());
    await new Promise((resolve) => manager.once("open", resolve));
    await ask(server, `DELETE /api/v1/embed-tokens/${minted.id}`, bearer());
    const sent = [];
    manager.socket("/").onAny((name) => sent.push(name));
    await expect.poll(() => manager.engine.readyState).toBe("closed");
    expect(sent).toEqual([]);
  });

  test("is found after a question mark in the query", async () => {
    const server = await serveForTest(withToken());
    const { token: secret } = await mint(server);
    expect(await status(server, `GET /embed/clusters?q=why?&token=${secret}`)).toBe(200);
  });

  test("is not minted over a file that cannot be read", async () => {
    const dir = scratchForTest();
    const file = join(dir, "embed-tokens.json");
    writeFileSync(file, "{ half");
    const server = await serveForTest({ ...withToken(), history: { dir } });
    expect(await mint(server)).toMatchObject({
      status: 503,
      detail: expect.stringContaining("damaged"),
    });
    expect(readFileSync(file, "utf8")).toBe("{ half");
  });

  test.each([
    "/api/v1/card/../state",
    "/api/v1/card/%2e%2e/state",
    "/_next/static/../../api/v1/state",
    "/api/v1/%73tate",
    "//api/v1/state",
  ])("does not reach the state as %s", async (path) => {
    const server = await serveForTest(withToken());
    expect(await status(server, `GET ${path}`, bearer())).toBe(200);
    expect(await status(server, `GET ${path}`, bearer((await mint(server)).token))).toBe(403);
  });
});
