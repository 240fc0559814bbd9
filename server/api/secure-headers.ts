import { randomBytes } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";

/** Only our own scripts run, they talk only to us, and only the listed origins may frame us. */
export function setSecureHeaders(
  request: IncomingMessage,
  response: ServerResponse,
  frameAncestors: readonly string[],
): void {
  const nonce = `'nonce-${randomBytes(16).toString("base64")}'`;
  const policy = [
    "default-src 'none'",
    `script-src ${nonce} 'strict-dynamic'`,
    `style-src 'self' ${nonce}`,
    "img-src 'self'",
    "font-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'self'",
    `frame-ancestors ${frameAncestors.join(" ") || "'none'"}`,
  ].join("; ");
  // Next takes the nonce for its scripts from the request.
  request.headers["content-security-policy"] = policy;
  response.setHeader("content-security-policy", policy);
  response.setHeader("x-content-type-options", "nosniff");
  // A card's address holds its token. `no-referrer` would blank the Origin of our own writes too.
  response.setHeader("referrer-policy", "strict-origin");
}
