/**
 * Whether a peer that hangs up is seen to close or to reset depends on whether our request reached
 * it first. One reason for both keeps that race from becoming a stream of events.
 */
export const HUNG_UP = "connection closed without an answer";

const REASONS = new Map([
  ["ECONNREFUSED", "connection refused"],
  ["ECONNRESET", HUNG_UP],
  ["EPIPE", HUNG_UP],
  ["ETIMEDOUT", "connection timed out"],
  ["EHOSTUNREACH", "no route to host"],
  ["ENETUNREACH", "no route to host"],
  ["EADDRNOTAVAIL", "no route to host"],

  ["ENOTFOUND", "name not found in DNS"],
  ["ENODATA", "name not found in DNS"],
  ["EAI_AGAIN", "DNS not answering"],
  ["EAI_FAIL", "DNS not answering"],

  ["CERT_HAS_EXPIRED", "certificate expired"],
  ["CERT_NOT_YET_VALID", "certificate not yet valid"],
  ["DEPTH_ZERO_SELF_SIGNED_CERT", "certificate self-signed"],
  ["SELF_SIGNED_CERT_IN_CHAIN", "certificate not trusted"],
  ["UNABLE_TO_VERIFY_LEAF_SIGNATURE", "certificate not trusted"],
  ["UNABLE_TO_GET_ISSUER_CERT", "certificate not trusted"],
  ["UNABLE_TO_GET_ISSUER_CERT_LOCALLY", "certificate not trusted"],
  ["ERR_TLS_CERT_ALTNAME_INVALID", "certificate name mismatch"],
  ["ERR_SSL_WRONG_VERSION_NUMBER", "reply is not TLS"],
  ["ERR_SSL_PACKET_LENGTH_TOO_LONG", "reply is not TLS"],
  ["ERR_SSL_TLSV13_ALERT_CERTIFICATE_REQUIRED", "client certificate required"],
]);

/** Built from the code alone: a message may hold a local port, or text that the peer chose. */
export function failureReason(error: unknown): string {
  if (!(error instanceof Error && "code" in error)) return "connection failed";
  const code = String(error.code);
  const what = /SSL|TLS|CERT/.test(code) ? "TLS" : "connection";
  return REASONS.get(code) ?? `${what} failed (${code})`;
}
