import { generateKeyPairSync, randomUUID } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createAuthority, writeKeyPair } from "./certificates";

const auditPolicy = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  rules: [{ level: "None", users: ["system:apiserver"] }, { level: "Metadata" }],
};

/** Writes an API server's keys, tokens and audit policy in `dir`, and gives the flags for them. */
export async function writeApiServerFiles(dir: string, users: string[], audit: boolean) {
  async function write(name: string, content: string | Buffer) {
    await writeFile(join(dir, name), content);
    return join(dir, name);
  }

  const authority = await createAuthority();
  const caFile = await write("ca.crt", authority.cert);
  const serving = await writeKeyPair(dir, "server", await authority.issueServer());
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const signingKey = await write(
    "accounts.key",
    privateKey.export({ type: "sec1", format: "pem" }),
  );

  const adminToken = randomUUID();
  const tokens = Object.fromEntries(users.map((user) => [user, randomUUID()]));
  const tokenLines = [
    `${adminToken},admin,admin,system:masters`,
    ...Object.entries(tokens).map(([user, token]) => `${token},${user},${user}`),
  ];

  const flags = [
    `--cert-dir=${dir}`,
    `--tls-cert-file=${serving.certFile}`,
    `--tls-private-key-file=${serving.keyFile}`,
    `--client-ca-file=${caFile}`,
    `--token-auth-file=${await write("tokens.csv", tokenLines.join("\n"))}`,
    `--service-account-key-file=${signingKey}`,
    `--service-account-signing-key-file=${signingKey}`,
  ];
  const auditFile = join(dir, "audit.log");
  if (audit) {
    const policyFile = await write("audit-policy.json", JSON.stringify(auditPolicy));
    flags.push(`--audit-policy-file=${policyFile}`, `--audit-log-path=${auditFile}`);
  }
  return { authority, caFile, adminToken, tokens, auditFile, flags };
}
