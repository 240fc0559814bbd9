import { generateKeyPairSync, randomUUID } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createAuthority, writeKeyPair } from "./certificates";

const auditPolicy = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  rules: [{ level: "None", users: ["system:apiserver"] }, { level: "Metadata" }],
};

function writer(dir: string) {
  return async (name: string, content: string | Buffer) => {
    await writeFile(join(dir, name), content);
    return join(dir, name);
  };
}

export type ApiServerKeys = Awaited<ReturnType<typeof writeKeys>>;

/** Writes what the replicas of one cluster share in `dir`, and gives the flags for it. */
export async function writeKeys(dir: string, users: string[]) {
  const write = writer(dir);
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
  return { authority, caFile, adminToken, tokens, flags };
}

/** Writes an audit policy in `dir`, and gives the flags that log by it to `file`. */
export async function auditFlags(dir: string, file: string): Promise<string[]> {
  const policyFile = await writer(dir)("audit-policy.json", JSON.stringify(auditPolicy));
  return [`--audit-policy-file=${policyFile}`, `--audit-log-path=${file}`];
}
