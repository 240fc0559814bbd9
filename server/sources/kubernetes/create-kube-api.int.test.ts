import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect, createServer as createTcpServer } from "node:net";
import { pipeline } from "node:stream";
import { json, text } from "node:stream/consumers";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { sharedApiServer } from "@/test/api-servers";
import { kubeconfigDir } from "@/test/kubeconfig-dir";
import { stopAfterTest } from "@/test/stop-after-test";
import { createAuthority } from "@/lab/certificates";
import { startFaultProxy } from "@/lab/fault-proxy";
import { createKubeApi } from "./create-kube-api";

let server, cluster;

beforeAll(async () => {
  server = await sharedApiServer();
  cluster = { server: server.url, "certificate-authority-data": btoa(server.authority.cert) };
});

function open(access, options) {
  const api = createKubeApi(
    typeof access === "string" ? { kubeconfig: [access] } : access,
    options,
  );
  onTestFinished(() => api.close());
  return api;
}

/** None of these users may list Secrets, and the server's refusal says who it took us for. */
async function whoAmI(api) {
  const response = await api.get("/api/v1/secrets", { signal: AbortSignal.timeout(30_000) });
  const { message } = await json(response);
  return response.statusCode === 403 ? /User "(.*?)"/.exec(message)[1] : response.statusCode;
}

async function listening(listener) {
  await once(listener.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void listener.close());
  return `127.0.0.1:${listener.address().port}`;
}

describe("a kubeconfig", () => {
  test("is merged from several files: the missing are skipped and the first name wins", async () => {
    const { dir, write } = kubeconfigDir();
    write("users/token", server.tokens.first);
    write("clusters/ca.crt", server.authority.cert);
    const kubeconfig = [
      `${dir}/missing`,
      write("empty", ""),
      write("users/config", {
        "current-context": "a",
        users: [
          { name: "u", user: { tokenFile: "token", token: "overridden" } },
          { name: "u", user: { token: "duplicate" } },
          { name: "unused", user: { exec: "broken" } },
        ],
      }),
      write("clusters/config", {
        "current-context": "b",
        clusters: [
          { name: "c", cluster: { server: `${server.url}/`, "certificate-authority": "ca.crt" } },
        ],
        users: [
          { name: "u", user: { token: "duplicate" } },
          { name: "v", user: { token: server.tokens.second } },
        ],
        contexts: [
          { name: "a", context: { cluster: "c", user: "u" } },
          { name: "b", context: { cluster: "c", user: "v" } },
        ],
      }),
    ];
    const api = open({ kubeconfig });
    expect(await whoAmI(api)).toBe("first");
    expect(api.server).toBe(server.url);
    expect(await whoAmI(open({ kubeconfig, context: "b" }))).toBe("second");

    write("empty", { "current-context": "b" });
    expect(await whoAmI(api), "use-context must not move a running client").toBe("first");
  });

  test("gets a 401 for a wrong token, and is read again once the token is rotated", async () => {
    const { kubeconfig } = kubeconfigDir();
    const api = open(kubeconfig(cluster, { token: "wrong" }));
    expect(await whoAmI(api)).toBe(401);
    kubeconfig(cluster, { token: server.tokens.first });
    expect(await whoAmI(api)).toBe("first");
    kubeconfig(cluster, { token: server.tokens.second });
    expect(await whoAmI(api)).toBe("second");
  });

  test("may rotate a client certificate, whose kept-alive connection is then not used", async () => {
    const { kubeconfig, write } = kubeconfigDir();
    const link = await stopAfterTest(startFaultProxy(server.port));
    async function issue(name) {
      const { cert, key } = await server.authority.issueClient({ name });
      write("tls.crt", cert);
      write("tls.key", key);
    }
    const user = { "client-certificate": "tls.crt", "client-key": "tls.key" };
    const api = open(kubeconfig({ ...cluster, server: `https://127.0.0.1:${link.port}` }, user));
    await issue("old");
    expect([await whoAmI(api), await whoAmI(api), link.accepted]).toEqual(["old", "old", 1]);
    await issue("new");
    expect([await whoAmI(api), link.accepted]).toEqual(["new", 2]);
  });

  test("may hold a client certificate, impersonate, or hold an OIDC token", async () => {
    const as = (user) => whoAmI(open(kubeconfigDir().kubeconfig(cluster, user)));
    const clientCertificate = await server.authority.issueClient({ name: "inline" });
    expect(await whoAmI(open(server.kubeconfig({ clientCertificate })))).toBe("inline");
    expect(await as({ token: server.adminToken, as: "other", "as-groups": ["a", "b"] })).toBe(
      "other",
    );
    expect(
      await as({ "auth-provider": { name: "oidc", config: { "id-token": server.tokens.first } } }),
    ).toBe("first");
    expect(await as({})).toBe("system:anonymous");
  });

  test("decides which certificate is trusted", async () => {
    const via = (keys) =>
      whoAmI(open(kubeconfigDir().kubeconfig(keys, { token: server.tokens.first })));
    const untrusted = { reason: "tls", message: expect.stringContaining("is not trusted") };
    const stranger = btoa((await createAuthority()).cert);
    expect(await via({ ...cluster, "tls-server-name": "localhost" })).toBe("first");
    expect(await via({ ...cluster, "tls-server-name": "::1" })).toBe("first");
    expect(
      await via({ server: `127.0.0.1:${server.port}`, "insecure-skip-tls-verify": true }),
    ).toBe("first");
    await expect(via({ ...cluster, "tls-server-name": "other.test" })).rejects.toMatchObject(
      untrusted,
    );
    await expect(via({ ...cluster, "tls-server-name": "127.0.0.2" })).rejects.toMatchObject(
      untrusted,
    );
    await expect(via({ ...cluster, "certificate-authority-data": stranger })).rejects.toMatchObject(
      untrusted,
    );
    await expect(via({ server: server.url })).rejects.toMatchObject(untrusted);
  });
});

test("in a pod, the service account's token is used, and so is the next one", async () => {
  const { dir, write } = kubeconfigDir();
  write("ca.crt", server.authority.cert);
  write("token", server.tokens.first);
  const env = { KUBERNETES_SERVICE_HOST: "127.0.0.1", KUBERNETES_SERVICE_PORT: `${server.port}` };
  const api = open({ inCluster: true }, { env, serviceAccountDir: dir });
  expect(await whoAmI(api)).toBe("first");
  write("token", server.tokens.second);
  expect(await whoAmI(api)).toBe("second");
});

describe("an exec plugin", () => {
  const apiVersion = "client.authentication.k8s.io/v1";

  function withPlugin(status) {
    const { dir, kubeconfig, write } = kubeconfigDir();
    const issue = (next) =>
      write("out", JSON.stringify({ apiVersion, kind: "ExecCredential", status: next }));
    issue(status);
    write(
      "bin/plugin",
      '#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" >> "$DIR/runs"\ncat "$DIR/$1"',
      0o700,
    );
    const env = [{ name: "DIR", value: dir }];
    const exec = {
      apiVersion,
      command: "./bin/plugin",
      args: ["out"],
      env,
      provideClusterInfo: true,
    };
    const runs = () =>
      readFileSync(`${dir}/runs`, "utf8")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line));
    return { api: open(kubeconfig(cluster, { exec })), issue, runs };
  }

  test("runs once for many requests, and is told about the cluster", async () => {
    const { api, runs } = withPlugin({ token: server.tokens.first });
    expect(await Promise.all([whoAmI(api), whoAmI(api)])).toEqual(["first", "first"]);
    expect(await whoAmI(api)).toBe("first");
    expect(runs()).toMatchObject([{ apiVersion, spec: { interactive: false, cluster } }]);
  });

  test("runs again after a 401", async () => {
    const { api, issue } = withPlugin({ token: "revoked" });
    expect(await whoAmI(api)).toBe(401);
    issue({ token: server.tokens.first });
    await expect.poll(() => whoAmI(api)).toBe("first");
  });

  test("runs again on expiry, and may give a certificate", async () => {
    const expirationTimestamp = new Date(Date.now() + 2000).toISOString();
    const { api, issue } = withPlugin({ token: server.tokens.first, expirationTimestamp });
    expect(await whoAmI(api)).toBe("first");
    const { cert, key } = await server.authority.issueClient({ name: "renewed" });
    issue({ clientCertificateData: cert, clientKeyData: key });
    await expect.poll(() => whoAmI(api)).toBe("renewed");
  });
});

describe("a proxy", () => {
  const tunnel = (client) =>
    pipeline(client, connect(server.port, "127.0.0.1"), client, () => undefined);
  // Only the proxy could resolve this name, and it sends everything to the lab.
  const through = (proxy, options = {}) =>
    open(
      kubeconfigDir().kubeconfig(
        {
          ...cluster,
          server: "https://api.test:6443",
          "tls-server-name": "localhost",
          "proxy-url": proxy,
        },
        { token: server.tokens.first },
      ),
      options,
    );

  test("at an http:// proxy-url is asked for a tunnel, with its password", async () => {
    const seen = [];
    const proxy = createServer().on("connect", ({ url, headers }, client) => {
      seen.push([url, headers["proxy-authorization"], headers.authorization]);
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      tunnel(client);
    });
    expect(await whoAmI(through(`http://u:p@${await listening(proxy)}`))).toBe("first");
    expect(seen).toEqual([["api.test:6443", `Basic ${btoa("u:p")}`, undefined]]);
  });

  test("in HTTPS_PROXY is used when the kubeconfig names none", async () => {
    const proxy = createServer().on("connect", (_request, client) => {
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      tunnel(client);
    });
    const env = { HTTPS_PROXY: await listening(proxy) };
    expect(await whoAmI(through(undefined, { env }))).toBe("first");
  });

  test("at a socks5:// proxy-url is given the server's name", async () => {
    let request;
    const proxy = createTcpServer(async (client) => {
      await once(client, "data");
      client.write(Buffer.of(5, 0));
      [request] = await once(client, "data");
      client.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
      tunnel(client);
    });
    expect(await whoAmI(through(`socks5://${await listening(proxy)}`))).toBe("first");
    expect(request.toString()).toContain("api.test");
  });

  test("over plain HTTP and under a path is reached, and is sent no credentials", async () => {
    const seen = [];
    const front = createServer(async ({ url, headers }, response) => {
      seen.push([url, headers.authorization]);
      response.end((await server.request("GET", url.replace("/k8s/clusters/c-1", ""))).body);
    });
    const url = `http://${await listening(front)}/k8s/clusters/c-1/`;
    const api = open(kubeconfigDir().kubeconfig({ server: url }, { token: "secret" }));
    const response = await api.get("/readyz?exclude=etcd", { signal: AbortSignal.timeout(30_000) });
    expect(await text(response)).toBe("ok");
    expect(seen).toEqual([["/k8s/clusters/c-1/readyz?exclude=etcd", undefined]]);
  });
});
