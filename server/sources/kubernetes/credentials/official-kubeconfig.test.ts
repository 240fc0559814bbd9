import { once } from "node:events";
import { createServer } from "node:http";
import { delimiter } from "node:path";
import { KubeConfig, VersionApi } from "@kubernetes/client-node";
import { expect, onTestFinished, test, vi } from "vitest";
import { stringify } from "yaml";
import { kubeconfigDir } from "@/test/kubeconfig-dir";
import { CredentialStore } from "./credential-store";

// Each difference is a reason for code of our own. When one of these fails after an upgrade, the
// library has caught up, and that code can go.

const never = new AbortController().signal;
const config = (user = { token: "a" }, cluster = {}) =>
  stringify({
    "current-context": "main",
    clusters: [{ name: "main", cluster: { server: "https://127.0.0.1:1", ...cluster } }],
    contexts: [{ name: "main", context: { cluster: "main", user: "main" } }],
    users: [{ name: "main", user }],
  });
const apiVersion = "client.authentication.k8s.io/v1";
const issuing = (token) =>
  JSON.stringify({ apiVersion, kind: "ExecCredential", status: { token } });
const running = (script) => ({ exec: { apiVersion, command: "sh", args: ["-c", script] } });

function library(files) {
  vi.stubEnv("KUBECONFIG", files.join(delimiter));
  onTestFinished(() => void vi.unstubAllEnvs());
  const kubeconfig = new KubeConfig();
  kubeconfig.loadFromDefault();
  return kubeconfig;
}

function store(kubeconfig, options = {}) {
  const credentials = new CredentialStore({ kubeconfig }, options);
  onTestFinished(() => credentials.close());
  return credentials;
}

const summary = (...parts) => parts.flat().filter(Boolean).join(", ") || "nothing";

async function theirs(files) {
  const request = { headers: {} };
  await library(files).applyToHTTPSOptions(request);
  const { headers, auth, servername, rejectUnauthorized } = request;
  const authorization = auth ? `Basic ${btoa(auth)}` : headers.Authorization;
  const as = [headers["Impersonate-User"], headers["Impersonate-Group"]];
  return summary(authorization, as, servername, rejectUnauthorized === false && "insecure");
}

async function ours(files, options) {
  const { identity, headers, route } = await store(files, options).current(never);
  const as = [headers["impersonate-user"], headers["impersonate-group"]].flat();
  return summary(identity.authorization, as, route.serverName, route.insecure && "insecure");
}

const A = "Bearer a";
const insecure = { "insecure-skip-tls-verify": true };

test.each([
  ["a token", [config()], A, A],
  ["a password", [config({ username: "u", password: "p" })], "Basic dTpw", "Basic dTpw"],
  ["a plugin", [config(running(`echo '${issuing("a")}'`))], A, A],
  ["another user", [config({ token: "a", as: "b" })], `${A}, b`, `${A}, b`],
  [
    "TLS settings",
    [config({}, { ...insecure, "tls-server-name": "n" })],
    "n, insecure",
    "n, insecure",
  ],

  ["tokenFile", [config({ tokenFile: "token" })], "nothing", A],
  ["token-file, which kubectl ignores", [config({ "token-file": "/none" })], "fails", "nothing"],
  ["groups", [config({ as: "b", "as-groups": ["g"] })], "b", "b, g"],
  ["a name in two files", [config(), config({ token: "b" })], "fails", A],
  ["a file that is missing", [null, config()], "fails", A],
  ["UTF-16", [Buffer.from(`\uFEFF${config()}`, "utf16le")], "fails", A],
  ["a second document", [`${config()}---\n`], "fails", A],
  ["a key given twice", [`current-context: old\n${config()}`], "fails", A],
  ["yes for true", [config({}, insecure).replace("true", "yes")], "nothing", "insecure"],
  ["an http:// server", [config(undefined, { server: "http://127.0.0.1:1" })], "fails", "nothing"],
  [
    "a broken entry that is not used",
    [config().replace("clusters:\n", "$&  - name: b\n")],
    "fails",
    A,
  ],
])(
  "with %s, the library's KubeConfig and ours give what is listed",
  async (_, contents, ...expected) => {
    const { dir, write } = kubeconfigDir();
    write("token", "a");
    const files = contents.map((content, index) =>
      content ? write(`config-${index}`, content) : `${dir}/missing`,
    );
    const results = [theirs(files), ours(files)].map((result) => result.catch(() => "fails"));
    expect(await Promise.all(results)).toEqual(expected);
  },
);

test("the library waits for a plugin for as long as it takes, and we do not", async () => {
  const { dir, write } = kubeconfigDir();
  const script = `until [ -e ${dir}/go ]; do sleep 0.05; done; echo '${issuing("a")}'`;
  const files = [write("config", config(running(script)))];
  const patient = theirs(files);
  await expect(ours(files, { pluginTimeoutMs: 100 })).rejects.toThrow("did not finish");
  write("go", "");
  expect(await patient).toBe(A);
});

test("the library keeps a plugin's token after a 401, and we fetch another", async () => {
  const sent = [];
  const server = createServer(({ headers }, response) => {
    sent.push(headers.authorization);
    response.writeHead(401).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { write } = kubeconfigDir();
  const expirationTimestamp = "2100-01-01T00:00:00Z";
  const issue = (token) =>
    write(
      "issued",
      JSON.stringify({
        apiVersion,
        kind: "ExecCredential",
        status: { token, expirationTimestamp },
      }),
    );
  const user = running(`cat ${issue("a")}`);
  const plain = { server: `http://127.0.0.1:${server.address().port}`, ...insecure };
  const client = library([write("theirs", config(user, plain))]).makeApiClient(VersionApi);
  const credentials = store([write("ours", config(user))]);

  await expect(client.getCode()).rejects.toMatchObject({ code: 401 });
  credentials.rejected(await credentials.current(never));
  issue("b");
  await expect
    .poll(async () => (await credentials.current(never)).identity.authorization)
    .toBe("Bearer b");
  await expect(client.getCode()).rejects.toMatchObject({ code: 401 });
  expect(sent).toEqual([A, A]);
});
