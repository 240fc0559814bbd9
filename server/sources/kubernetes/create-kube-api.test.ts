import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { inspect } from "node:util";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { kubeconfigDir } from "@/test/kubeconfig-dir";
import { createAuthority } from "@/lab/certificates";
import { Refused } from "../watch/source";
import { createKubeApi } from "./create-kube-api";

/** Never dialled: each test that uses it is refused before that. */
const cluster = { server: "https://127.0.0.1:1" };
const never = new AbortController().signal;

function open(kubeconfig, options) {
  const api = createKubeApi({ kubeconfig: [kubeconfig] }, options);
  onTestFinished(() => api.close());
  return api;
}

/** The message of the refusal, once nothing in the whole error has been found to hold the secret. */
async function refusal(api, signal = never) {
  const error = await api.get("/version", { signal }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(Refused);
  expect(inspect(error, { depth: 9 })).not.toContain("hunter2");
  return error.message;
}

describe("a broken kubeconfig is refused, without being quoted", () => {
  test.each([
    ["", "has no current context"],
    ["users:\n- user:\n    token: hunter2: x", "is not valid YAML at line 3"],
    ["users:\n- user:\n    token: *hunter2", "is not valid YAML"],
    ["hunter2", "is not a YAML map"],
    ["current-context: prd\ncontexts: [{ name: prod }]", 'no context "prd". Did you mean "prod"?'],
    ["current-context: a", 'has no context "a"'],
    ["current-context: a\ncontexts: [{ name: a, context: { cluster: b } }]", 'has no cluster "b"'],
  ])("%j %s", async (content, words) => {
    expect(await refusal(open(kubeconfigDir().write("kubeconfig", content)))).toContain(words);
  });

  test.each([
    ["has no server", {}, {}],
    ["is not an http:// or https:// URL", { server: "ftp://127.0.0.1" }, {}],
    ["is not an http:// or https:// URL", { server: "ftp://u:hunter2@127.0.0.1" }, {}],
    ["proxy-url is not", { ...cluster, "proxy-url": "ftp://u:hunter2@127.0.0.1" }, {}],
    ["is not base64 of PEM", { ...cluster, "certificate-authority-data": "hunter2" }, {}],
    ["ca.crt does not exist", { ...cluster, "certificate-authority": "ca.crt" }, {}],
    [
      "client-key does not exist",
      cluster,
      {
        "client-certificate-data": btoa("-----BEGIN "),
        "client-key": "-----BEGIN KEY-----hunter2",
      },
    ],
    ["missing or invalid token", cluster, { token: ["hunter2"] }],
    ["not one line of ASCII", cluster, { token: "hunter2\nx" }],
    ["nope does not exist", cluster, { tokenFile: "nope" }],
    ["use an exec plugin", cluster, { "auth-provider": { name: "gcp" } }],
  ])("%s", async (words, keys, user) => {
    expect(await refusal(open(kubeconfigDir().kubeconfig(keys, user)))).toContain(words);
  });

  test("a certificate with another's key", async () => {
    const authority = await createAuthority();
    const [one, other] = await Promise.all(
      ["a", "b"].map((name) => authority.issueClient({ name })),
    );
    const user = { "client-certificate-data": btoa(one.cert), "client-key-data": btoa(other.key) };
    expect(await refusal(open(kubeconfigDir().kubeconfig(cluster, user)))).toContain(
      "not a valid pair",
    );
  });

  test("with nothing configured, no server is guessed", async () => {
    expect(await refusal(createKubeApi({}))).toContain("neither kubeconfig nor inCluster");
    expect(await refusal(createKubeApi({ inCluster: true }, { env: {} }))).toContain(
      "outside a pod",
    );
  });
});

describe("an exec plugin", () => {
  const apiVersion = "client.authentication.k8s.io/v1";
  const printing = (credential) =>
    `echo '${JSON.stringify({ apiVersion, kind: "ExecCredential", ...credential })}'`;

  function withPlugin(script, keys = {}, options = {}) {
    const { dir, kubeconfig, write } = kubeconfigDir();
    write("plugin", `#!/bin/sh\ncd "$(dirname "$0")"\necho >> runs\n${script}`, 0o700);
    const exec = { apiVersion, command: "./plugin", args: ["--secret=hunter2"], ...keys };
    const read = (name) => readFileSync(`${dir}/${name}`, "utf8");
    return {
      api: open(kubeconfig(cluster, { exec }), options),
      read,
      touch: () => kubeconfig(cluster, { exec }),
    };
  }

  test.each([
    ["exited with code 3", "echo hunter2; echo hunter2 >&2; exit 3", {}],
    ["did not print an ExecCredential", "echo '{ hunter2'", {}],
    ["printed more than 1 MiB", "yes hunter2", {}],
    ["gave neither a token nor a certificate", printing({ status: {} }), {}],
    ["another version", printing({ apiVersion: "v0", status: { token: "hunter2" } }), {}],
    ["was not found: Install it.", "", { command: "./nope", installHint: "Install\nit." }],
    ["needs a terminal", "", { interactiveMode: "Always" }],
  ])("that %s is refused, with none of its output", async (words, script, keys) => {
    expect(await refusal(withPlugin(script, keys).api)).toContain(words);
  });

  test("that fails is not run for each request", async () => {
    const { api, read } = withPlugin("exit 1");
    const startedAt = performance.now();
    for (let count = 0; count < 50; count++) await refusal(api);
    expect(read("runs").length).toBeLessThanOrEqual(1 + (performance.now() - startedAt) / 1000);
    await expect.poll(() => refusal(api).then(() => read("runs").length)).toBeGreaterThan(1);
  });

  test("that hangs, as for a person, rests ever longer unless the kubeconfig is touched", async () => {
    vi.useFakeTimers({ toFake: ["performance"] });
    onTestFinished(() => void vi.useRealTimers());
    const { api, touch } = withPlugin("sleep 20", {}, { pluginTimeoutMs: 200 });
    const after = (minutes) => {
      vi.advanceTimersByTime(minutes * 60_000);
      return refusal(api);
    };
    expect(await after(0)).toContain("plugin did not finish within 0.2 s, and rests for 5 min");
    expect(await after(4)).toContain("rests for 5 min");
    expect(await after(2)).toContain("rests for 30 min");
    expect(await after(29)).toContain("rests for 30 min");
    touch();
    expect(await after(0)).toContain("rests for 5 min");
  });

  test("that outlasts a request takes the blame, and ends on close with its children", async () => {
    // The child holds a connection, which closes when it dies.
    const server = createServer();
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const child = `require("net").connect(${server.address().port}, "127.0.0.1")`;
    const { api } = withPlugin(`"${process.execPath}" -e '${child}' & wait`);
    const request = new AbortController();
    const refused = refusal(api, request.signal);
    const [socket] = await once(server, "connection");
    request.abort();
    expect(await refused).toContain("has not answered yet");
    expect(socket.destroyed).toBe(false);
    api.close();
    await expect.poll(() => socket.destroyed).toBe(true);
  });
});

describe("connections", () => {
  async function scripted(listener, toCluster = (url) => ({ server: url })) {
    const sockets = [];
    const server = createServer(listener).on("connection", (socket) => sockets.push(socket));
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close().closeAllConnections());
    const api = open(
      kubeconfigDir().kubeconfig(toCluster(`http://127.0.0.1:${server.address().port}`)),
    );
    return { api, sockets, server };
  }
  const viaProxy = (url) => ({ ...cluster, "proxy-url": url.replace("//", "//u:hunter2@") });

  test("a kept-alive one that turns out closed is retried once, and a new one is not", async () => {
    const script = ["ok", "close", "ok", "close"];
    const { api, sockets } = await scripted((_, response) =>
      script.shift() === "ok" ? response.end("ok") : response.destroy(),
    );
    const get = async () => text(await api.get("/", { signal: never }));
    expect([await get(), await get()]).toEqual(["ok", "ok"]);
    await expect(get()).rejects.toMatchObject({ code: "ECONNRESET" });
    expect(sockets).toHaveLength(3);
  });

  test("aborting a request destroys its socket, before the head or in the body", async () => {
    const { api, sockets, server } = await scripted(({ url }, response) => {
      if (url === "/stream") response.write("a");
    });
    const request = new AbortController();
    const stream = await api.get("/stream", { signal: request.signal });
    const outcomes = Promise.allSettled([
      text(stream),
      api.get("/hang", { signal: request.signal }),
    ]);
    await once(server, "request");
    request.abort();
    expect(await outcomes).toMatchObject([{ status: "rejected" }, { status: "rejected" }]);
    await expect.poll(() => sockets.map(({ destroyed }) => destroyed)).toEqual([true, true]);
  });

  test("aborting a request ends a tunnel that a proxy has not yet granted", async () => {
    const { api, server } = await scripted(undefined, viaProxy);
    const request = new AbortController();
    const outcome = api.get("/", { signal: request.signal }).catch(() => "aborted");
    const [, socket] = await once(server, "connect");
    request.abort();
    await once(socket.resume(), "end");
    socket.destroy();
    expect(await outcome).toBe("aborted");
  });

  test("a proxy's refusal is named, without its password", async () => {
    const { api, server } = await scripted(undefined, viaProxy);
    server.on("connect", (_, socket) => socket.end("HTTP/1.1 407 No\r\n\r\n"));
    const error = await api.get("/", { signal: never }).catch((thrown) => thrown);
    expect(error.message).toMatch(/^the proxy failed: .*407$/);
    expect(inspect(error, { depth: 9 })).not.toContain("hunter2");
  });
});
