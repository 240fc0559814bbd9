export type RefusalReason =
  | "invalid"
  | "forbidden"
  | "not-found"
  | "read-only"
  | "conflict"
  | "too-large"
  | "busy"
  | "unavailable";

/** What was asked cannot be done, for a reason that the asker can act on. The API gives it a status. */
export class Refusal extends Error {
  constructor(
    readonly reason: RefusalReason,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** Node's code for an error, such as `ECONNREFUSED`. */
export function errorCode(error: unknown): string | undefined {
  const code = error instanceof Error && "code" in error ? error.code : undefined;
  return typeof code === "string" ? code : undefined;
}

/** An error's own words. Node gives none for a failed dial of a name with several addresses. */
export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && error.message === "") {
    return [...new Set(error.errors.map(messageOf))].join("; ");
  }
  return error instanceof Error ? error.message : String(error);
}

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

/** The same words for a failure of which only the message is left, as gRPC leaves it. */
export function plainly(message: string): string {
  const [, code = ""] = /^(?:connect|read|write|getaddrinfo) (E[A-Z_]+)\b/.exec(message) ?? [];
  return REASONS.get(code) ?? message;
}

/** A limit, as a refusal names it. */
export function mebibytes(bytes: number): string {
  return `${bytes / 2 ** 20} MiB`;
}
