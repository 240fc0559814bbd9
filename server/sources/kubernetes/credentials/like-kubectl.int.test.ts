import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { scratchDir } from "@/server/util/folders";
import { sharedApiServer } from "@/test/api-servers";
import { kubeconfigDir } from "@/test/kubeconfig-dir";
import { hasKubectl, kubectl, watchglass } from "@/test/kubectl";

let server, home, proxy;

beforeAll(async () => {
  server = await sharedApiServer();
  home = scratchDir("kubectl");
  // What `kubectl proxy` does: plain HTTP in front, and its own credentials behind.
  proxy = createServer(async ({ url }, response) => {
    const { status, body } = await server.request("GET", url);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
});

afterAll(async () => {
  proxy?.close().closeAllConnections();
  await home?.remove();
});

const lab = ({ cluster = {}, user = {}, context = {}, ...top } = {}) => ({
  apiVersion: "v1",
  kind: "Config",
  "current-context": "lab",
  clusters: [
    {
      name: "lab",
      cluster: { server: server.url, "certificate-authority": server.caFile, ...cluster },
    },
  ],
  contexts: [{ name: "lab", context: { cluster: "lab", user: "lab", ...context } }],
  users: [{ name: "lab", user: { token: server.adminToken, ...user } }],
  ...top,
});
const yaml = (changes) => stringify(lab(changes), { lineWidth: 0 });
const plain = () => `http://127.0.0.1:${proxy.address().port}`;
const unverified = { "certificate-authority": null, "insecure-skip-tls-verify": true };
const utf16 = (text) => Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le");

const apiVersion = "client.authentication.k8s.io/v1beta1";
function plugin(print, changes = {}, status = {}) {
  const issued = {
    apiVersion,
    kind: "ExecCredential",
    status: { token: server.adminToken, ...status },
  };
  return lab({
    user: {
      token: null,
      exec: { apiVersion, command: "echo", args: [print(issued)], env: null, ...changes },
    },
  });
}

/** Whether kubectl, and then we, get an answer through these files. */
async function areTaken(make) {
  const { write } = kubeconfigDir();
  const files = [await make(write)]
    .flat()
    .map((content, index) => write(`config-${index}`, content));
  const env = { HOME: home.path, KUBECONFIG: files.join(delimiter) };
  const args = ["wait", "ns/default", "--for=jsonpath={.status.phase}=Active", "--timeout=0"];
  const ends = await Promise.all([kubectl(args, env), watchglass(args, env).ended]);
  return {
    taken: ends.map(({ code }) => code === 0),
    said: ends.map(({ stderr }) => stderr).join(""),
  };
}

describe.skipIf(!hasKubectl)("a kubeconfig", () => {
  test.each(
    Object.entries({
      "UTF-16 from PowerShell": () => utf16(yaml()),
      "big-endian UTF-16": () => utf16(yaml()).swap16(),
      "a byte order mark": () => `\uFEFF${yaml()}`,
      "lone carriage returns": () => yaml().replaceAll("\n", "\r"),
      "two documents": () => `---\n${yaml()}---\n${yaml({ user: { token: "wrong" } })}`,
      "a trailing ---": () => `${yaml()}---\n`,
      "a broken second document": () => `${yaml()}---\nsee: the: wiki\n`,
      "JSON with tabs": () => JSON.stringify(lab(), null, "\t"),
      "a key given twice": () => `current-context: old\n${yaml()}`,
      "a comment with no space before it": () => yaml().replace("kind: Config", 'kind: "Config"#!'),
      "a list whose lines are not indented": () =>
        yaml().replace(
          "    user:\n",
          "$&      as-groups: [\n      ]\n      extensions: [\n      {name: a}\n      ]\n",
        ),
      "an anchor that is used 200 times": () =>
        `x: &x { a: b }\ny: [${"*x, ".repeat(200)}]\n${yaml()}`,
      "a tag": () => yaml().replace("token: ", "token: !secret "),
      "a date for a name": () => yaml().replace(/: lab$/gm, ": 2026-01-01"),
      "a merge key": () => `x: &x { user: lab }\n${yaml().replace("user: lab", "<<: *x")}`,
      "yes for true": () => yaml({ cluster: unverified }).replace("verify: true", "verify: Yes"),
      "no apiVersion or kind": () => lab({ apiVersion: undefined, kind: undefined }),
      "fields that mean nothing": () =>
        lab({ notes: [1], cluster: { region: {} }, user: { "token-file": "/none", Token: 1 } }),
      "empty fields": () =>
        lab({
          cluster: { "proxy-url": "", extensions: null },
          user: { tokenFile: "", exec: null, "client-key-data": "" },
        }),
      "an empty item in a list": () => lab({ users: [null, ...lab().users] }),
      "no names": () => yaml().replace(/: lab$/gm, ': ""'),
      "a key with no certificate": () => lab({ user: { "client-key": "missing.key" } }),
      "a token beside a missing tokenFile": () => lab({ user: { tokenFile: "missing" } }),
      "base64 over several lines": () =>
        lab({
          cluster: {
            "certificate-authority": null,
            "certificate-authority-data": btoa(server.authority.cert).replace(/.{64}/g, "$&\n"),
          },
        }),
      "an empty authority file": (write) =>
        lab({ cluster: { server: plain(), "certificate-authority": write("ca", "") } }),
      "plain HTTP and a user that is not there": () =>
        lab({ cluster: { server: plain() }, users: [] }),
      "plain HTTP and TLS settings at odds": () =>
        lab({ cluster: { server: plain(), "insecure-skip-tls-verify": true } }),
      "a password in its URL": () =>
        lab({ cluster: { server: plain().replace("//", "//me:p%40ss@") } }),
      "names in two files": () => [lab(), lab({ user: { token: "wrong" } })],
      "a first file of comments": () => ["# nothing yet\n", lab()],
      "a plugin that prints YAML": () => plugin(stringify),
      "a plugin that prints no kind": () => plugin(({ kind, ...rest }) => JSON.stringify(rest)),
      "a plugin with a null expiry": () =>
        plugin(JSON.stringify, {}, { expirationTimestamp: null }),
    }),
  )("with %s is taken by both", async (_, make) => {
    const { taken, said } = await areTaken(make);
    expect(taken, said).toEqual([true, true]);
  });

  test.each(
    Object.entries({
      "a mistyped context": () => lab({ "current-context": "lbb" }),
      "a user that is not there": () => lab({ users: [] }),
      "a tab for indentation": () => yaml().replace("    user:", "\tuser:"),
      "a list for a token": () => lab({ user: { token: [server.adminToken] } }),
      "an authority and no verification": () =>
        lab({ cluster: { "insecure-skip-tls-verify": true } }),
      "a plugin that needs a terminal": () => plugin(JSON.stringify, { interactiveMode: "Always" }),
    }),
  )("with %s is refused by both", async (_, make) => {
    const { taken, said } = await areTaken(make);
    expect(taken, said).toEqual([false, false]);
  });

  const manual = readFileSync("docs/reference/kubeconfigs.md", "utf8");
  test.each(
    Object.entries({
      "a name twice in one file": () => lab({ users: [...lab().users, { name: "lab", user: {} }] }),
      "a number for a name": () => yaml().replace(/: lab$/gm, ": 1"),
      "a fault in an entry that is not used": () =>
        lab({ users: [...lab().users, { name: "b", user: { exec: 1 } }] }),
      "a `server` with no scheme": () =>
        lab({ cluster: { server: server.url.replace("https://", "") } }),
    }),
  )("with %s is taken only by us, as the manual says", async (words, make) => {
    const { taken, said } = await areTaken(make);
    expect(taken, said).toEqual([false, true]);
    expect(manual).toContain(words);
  });
});
