// @peculiar/x509 needs the Reflect metadata API before it loads.
import "reflect-metadata";
import * as x509 from "@peculiar/x509";
import { writeFile } from "node:fs/promises";
import { isIP } from "node:net";
import { join } from "node:path";

/** A certificate and its private key in PEM, named as `node:tls` takes them. */
export interface KeyPair {
  cert: string;
  key: string;
}

interface Validity {
  /** The default is a year from now. A time in the past gives an expired certificate. */
  notAfter?: Date;
  notBefore?: Date;
}

export interface CertificateAuthority {
  cert: string;
  /** `names` are DNS names and IP addresses; the default is localhost and its two addresses. */
  issueServer: (options?: Validity & { names?: string[] }) => Promise<KeyPair>;
  /** etcd and Kubernetes take `name` as the user, and Kubernetes `groups` as its groups. */
  issueClient: (options: Validity & { name: string; groups?: string[] }) => Promise<KeyPair>;
}

const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const yearMs = 365 * 24 * 60 * 60 * 1000;
const { serverAuth, clientAuth } = x509.ExtendedKeyUsage;

export async function createAuthority(name = "Watchglass lab CA"): Promise<CertificateAuthority> {
  const authorityKeys = await generateKeys();
  const authority = await x509.X509CertificateGenerator.createSelfSigned({
    name: [{ CN: [name] }],
    keys: authorityKeys,
    signingAlgorithm: algorithm,
    ...period({}),
    extensions: [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
    ],
  });

  async function issue(subject: x509.JsonName, validity: Validity, extensions: x509.Extension[]) {
    const keys = await generateKeys();
    const certificate = await x509.X509CertificateGenerator.create({
      subject,
      issuer: authority.subjectName,
      publicKey: keys.publicKey,
      signingKey: authorityKeys.privateKey,
      signingAlgorithm: algorithm,
      ...period(validity),
      extensions: [new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature), ...extensions],
    });
    const key = await crypto.subtle.exportKey("pkcs8", keys.privateKey);
    return {
      cert: `${certificate.toString("pem")}\n`,
      key: `${x509.PemConverter.encode(key, "PRIVATE KEY")}\n`,
    };
  }

  return {
    cert: `${authority.toString("pem")}\n`,
    issueServer: ({ names = ["localhost", "127.0.0.1", "::1"], ...validity } = {}) =>
      issue([{ CN: ["Watchglass lab server"] }], validity, [
        // etcd dials itself with its serving certificate.
        new x509.ExtendedKeyUsageExtension([serverAuth, clientAuth]),
        new x509.SubjectAlternativeNameExtension(
          names.map((value): x509.JsonGeneralName => ({ type: isIP(value) ? "ip" : "dns", value })),
        ),
      ]),
    issueClient: ({ name, groups = [], ...validity }) =>
      issue([...groups.map((group) => ({ O: [group] })), { CN: [name] }], validity, [
        new x509.ExtendedKeyUsageExtension([clientAuth]),
      ]),
  };
}

/** Writes `NAME.crt` and `NAME.key` in `dir`, and gives their paths. */
export async function writeKeyPair(dir: string, name: string, pair: KeyPair) {
  const files = { certFile: join(dir, `${name}.crt`), keyFile: join(dir, `${name}.key`) };
  await writeFile(files.certFile, pair.cert);
  await writeFile(files.keyFile, pair.key, { mode: 0o600 });
  return files;
}

function generateKeys(): Promise<CryptoKeyPair> {
  return crypto.subtle.generateKey(algorithm, true, ["sign", "verify"]);
}

function period({ notAfter = new Date(Date.now() + yearMs), notBefore }: Validity) {
  const yearEarlier = new Date(Math.min(Date.now(), notAfter.getTime()) - yearMs);
  return { notAfter, notBefore: notBefore ?? yearEarlier };
}
