import "reflect-metadata";
import * as x509 from "@peculiar/x509";
import { once } from "node:events";
import { createServer } from "node:https";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { kubeconfigDir } from "@/test/kubeconfig-dir";
import { createKubeApi } from "../create-kube-api";
import { TlsSettings } from "./tls-settings";

const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const authority = new x509.BasicConstraintsExtension(true, undefined, true);

async function issue(name, extension, issuer = undefined) {
  const keys = await crypto.subtle.generateKey(algorithm, true, ["sign", "verify"]);
  const certificate = await x509.X509CertificateGenerator.create({
    subject: `CN=${name}`,
    issuer: `CN=${issuer?.name ?? name}`,
    publicKey: keys.publicKey,
    signingKey: (issuer?.keys ?? keys).privateKey,
    signingAlgorithm: algorithm,
    extensions: [extension],
  });
  return { name, keys, cert: `${certificate.toString("pem")}\n` };
}

let root, intermediate, sibling, server;

beforeAll(async () => {
  root = await issue("root", authority);
  intermediate = await issue("intermediate", authority, root);
  sibling = await issue("sibling", authority, root);
  const names = new x509.SubjectAlternativeNameExtension([{ type: "ip", value: "127.0.0.1" }]);
  const leaf = await issue("leaf", names, intermediate);
  const key = x509.PemConverter.encode(
    await crypto.subtle.exportKey("pkcs8", leaf.keys.privateKey),
    "PRIVATE KEY",
  );
  server = createServer({ key, cert: leaf.cert + intermediate.cert }, (_, reply) =>
    reply.end("ok"),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
});
afterAll(() => void server.close());

/** `variables` are set to the path of a file that holds the given certificate. */
function ask(ca, variables = {}) {
  const { kubeconfig, write } = kubeconfigDir();
  const env = Object.fromEntries(
    Object.entries(variables).map(([name, { cert }]) => [name, write(name, cert)]),
  );
  const url = `https://127.0.0.1:${server.address().port}`;
  const file = kubeconfig({ server: url, "certificate-authority-data": ca && btoa(ca.cert) });
  const api = createKubeApi({ kubeconfig: [file] }, { env });
  onTestFinished(() => api.close());
  return api.get("/", { signal: new AbortController().signal }).then(text, ({ reason }) => reason);
}

test("an intermediate authority is trusted without its root, for what it signed", async () => {
  expect([await ask(root), await ask(intermediate), await ask(sibling)]).toEqual([
    "ok",
    "ok",
    "tls",
  ]);
});

test("SSL_CERT_FILE and NODE_EXTRA_CA_CERTS are trusted only when no authority is named", async () => {
  expect(await ask(undefined)).toBe("tls");
  expect(await ask(undefined, { SSL_CERT_FILE: root, NODE_EXTRA_CA_CERTS: sibling })).toBe("ok");
  expect(await ask(undefined, { SSL_CERT_FILE: sibling, NODE_EXTRA_CA_CERTS: root })).toBe("ok");
  expect(await ask(sibling, { SSL_CERT_FILE: root, NODE_EXTRA_CA_CERTS: root })).toBe("tls");
});

test("a context is built once, and again when the authority changes", () => {
  const settings = new TlsSettings({});
  const contextOf = (ca) =>
    settings.for({ route: { ca, insecure: false }, identity: {} }).secureContext;
  const first = contextOf(undefined);
  expect(contextOf(undefined)).toBe(first);
  expect(contextOf(root.cert)).not.toBe(first);
});
