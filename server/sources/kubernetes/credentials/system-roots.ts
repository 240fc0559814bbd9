import { readFileSync } from "node:fs";
import { rootCertificates } from "node:tls";

/** Debian, Fedora, openSUSE, RHEL, then Alpine and macOS. Like Go, take the first that is there. */
const BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

/** Whom to trust when no authority is named: those that Node does, and those that kubectl does. */
export function systemRoots(env: NodeJS.ProcessEnv): string[] {
  const { SSL_CERT_FILE: chosen, NODE_EXTRA_CA_CERTS: extra } = env;
  return [
    ...rootCertificates,
    ...firstReadable(chosen ? [chosen] : BUNDLES),
    // Node leaves these out of a context that is given its own list.
    ...firstReadable(extra ? [extra] : []),
  ];
}

function firstReadable(paths: readonly string[]): string[] {
  for (const path of paths) {
    try {
      return [readFileSync(path, "utf8")];
    } catch {
      continue;
    }
  }
  return [];
}
