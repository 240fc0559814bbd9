import { readFileSync } from "node:fs";
import { isIP } from "node:net";
import {
  checkServerIdentity,
  createSecureContext,
  rootCertificates,
  type ConnectionOptions,
  type SecureContext,
} from "node:tls";
import { isDeepStrictEqual } from "node:util";
import { CURVES } from "@/server/util/address";
import type { Credentials } from "./credential-store";

/** One client's TLS options. Parsing the system's roots is slow, so the context is kept. */
export class TlsSettings {
  private built: { from: ConnectionOptions; context: SecureContext } | undefined;

  constructor(private readonly env: NodeJS.ProcessEnv) {}

  for({ route, identity }: Credentials): ConnectionOptions {
    const { ca, insecure, serverName } = route;
    // These are in the context, but Node tells pooled connections apart only by the options.
    const from = { ca, cert: identity.cert, key: identity.key, rejectUnauthorized: !insecure };
    const options = { ...from, secureContext: this.contextOf(from) };
    if (serverName === undefined) return options;
    // An IP address may be checked against the certificate, but may not be sent as SNI.
    return isIP(serverName)
      ? { ...options, checkServerIdentity: (_, cert) => checkServerIdentity(serverName, cert) }
      : { ...options, servername: serverName };
  }

  private contextOf(from: ConnectionOptions): SecureContext {
    if (this.built && isDeepStrictEqual(this.built.from, from)) return this.built.context;
    const ca = from.ca ?? (from.rejectUnauthorized ? systemRoots(this.env) : undefined);
    // Go ends a chain at any certificate that it trusts. OpenSSL would go on to a self-signed one.
    const context = createSecureContext({
      ...from,
      ca,
      allowPartialTrustChain: ca !== undefined,
      ecdhCurve: CURVES,
    });
    this.built = { from, context };
    return context;
  }
}

/** Debian, Fedora, openSUSE, RHEL, then Alpine and macOS. Like Go, take the first that is there. */
const BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

/** Whom to trust when no authority is named: those that Node does, and those that kubectl does. */
function systemRoots(env: NodeJS.ProcessEnv): string[] {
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
