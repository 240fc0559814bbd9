import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createAuthority, writeKeyPair, type CertificateAuthority } from "./certificates";

export interface EtcdTls {
  authority: CertificateAuthority;
  caFile: string;
  /** A client certificate for the user `root`. */
  certFile: string;
  keyFile: string;
  serverFlags: string[];
}

/** Writes in `dir` what an etcd that demands client certificates needs, and what its clients do. */
export async function createEtcdTls(dir: string): Promise<EtcdTls> {
  const authority = await createAuthority();
  const caFile = join(dir, "ca.crt");
  await writeFile(caFile, authority.cert);
  const server = await writeKeyPair(dir, "server", await authority.issueServer());
  const client = await writeKeyPair(dir, "client", await authority.issueClient({ name: "root" }));
  const serverFlags = [
    `--cert-file=${server.certFile}`,
    `--key-file=${server.keyFile}`,
    `--trusted-ca-file=${caFile}`,
    "--client-cert-auth",
  ];
  return { authority, caFile, ...client, serverFlags };
}
