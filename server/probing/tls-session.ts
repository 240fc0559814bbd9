import type { X509Certificate } from "node:crypto";
import type { ShownCertificate } from "./protocol";

/** A resumed session shows no certificate, so a changed one goes unseen for at most this long. */
export const FULL_HANDSHAKE_MS = 60_000;
/** Behind a balancer, it takes this many handshakes to tell that a certificate has been replaced. */
export const HANDSHAKES_TO_SETTLE = 20;

/** What one probe keeps between its TLS handshakes, so that most of them can be short. */
export class TlsSession {
  private session: Buffer | undefined;
  private shookAt = 0;
  private expiresAt = 0;
  private fingerprint: string | undefined;
  private unsettled = 0;

  constructor(private readonly onCertificate: (certificate: ShownCertificate) => void) {}

  /** The session to resume, unless it is time to see the certificate again. */
  offer(): Buffer | undefined {
    const isDue = performance.now() - this.shookAt >= FULL_HANDSHAKE_MS;
    if (isDue || this.unsettled > 0 || Date.now() >= this.expiresAt) this.forget();
    return this.session;
  }

  /** After a full handshake that was accepted. */
  saw(certificate: X509Certificate, isVerified: boolean): void {
    const { fingerprint256, validTo } = certificate;
    const hasChanged = fingerprint256 !== (this.fingerprint ?? fingerprint256);
    this.unsettled = hasChanged ? HANDSHAKES_TO_SETTLE : Math.max(0, this.unsettled - 1);
    this.fingerprint = fingerprint256;
    this.shookAt = performance.now();
    this.expiresAt = isVerified ? Date.parse(validTo) : Infinity;
    // A certificate may have no subject, whatever its type says.
    const subject = /^CN=.{0,200}/m.exec(certificate.subject)?.[0] ?? "";
    this.onCertificate({ fingerprint256, subject, validTo });
  }

  keep(session: Buffer): void {
    this.session = withoutCertificate(session);
  }

  forget(): void {
    this.session = undefined;
  }
}

/** The tag of the optional `peer` in OpenSSL's encoding of a session, which is a DER sequence. */
const PEER = 0xa3;

/** OpenSSL 3 takes longer to parse the certificate in a session than to resume the session. */
function withoutCertificate(session: Buffer): Buffer {
  const fields: Buffer[] = [];
  for (let at = extentAt(session, 0).from; at < session.length;) {
    const { to } = extentAt(session, at);
    if (session[at] !== PEER) fields.push(session.subarray(at, to));
    at = to;
  }
  const body = Buffer.concat(fields);
  // Not from the shared pool, of which each session would hold on to a whole slab.
  const kept = Buffer.alloc(5 + body.length);
  kept.set([0x30, 0x83]);
  kept.writeUIntBE(body.length, 2, 3);
  body.copy(kept, 5);
  return kept;
}

/** Where the contents of the DER value at `at` lie. */
function extentAt(der: Buffer, at: number): { from: number; to: number } {
  const first = der.readUInt8(at + 1);
  const lengthBytes = first < 0x80 ? 0 : first - 0x80;
  const from = at + 2 + lengthBytes;
  return { from, to: from + (lengthBytes === 0 ? first : der.readUIntBE(at + 2, lengthBytes)) };
}
