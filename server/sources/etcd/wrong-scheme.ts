import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import { connect } from "node:tls";
import { errorCode, messageOf } from "@/server/util/errors";
import { deadline, onAbort, scoped } from "@/server/util/signals";
import { Refused } from "../watch/source";

const LIMIT_MS = 2000;
/** How gRPC tells of a peer that accepted the connection, and then made no sense of it. */
const HUNG_UP =
  /^Failed to connect|Protocol error|disconnected before secure TLS|wrong version number|packet length too long/;

/**
 * An etcd that is spoken to in the wrong scheme only hangs up, as a broken link does. Trying the
 * other scheme tells them apart. It sends no credentials, and gives `error` back if it learns nothing.
 */
export async function blameScheme(endpoint: string, error: unknown, signal: AbortSignal) {
  if (!HUNG_UP.test(messageOf(error))) return error;
  const url = new URL(endpoint);
  const isSecure = url.protocol === "https:";
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const port = Number(url.port || (isSecure ? 443 : 80));
  const isOther = await scoped(signal, (scope) => {
    deadline(scope, LIMIT_MS, "no answer");
    return (isSecure ? speaksPlainly : speaksTls)({ host, port }, scope.signal);
  }).catch(() => false);
  if (!isOther) return error;
  return new Refused(
    "tls",
    isSecure
      ? "it does not speak TLS. Use http:// for this endpoint, and take out tls"
      : "it speaks TLS. Use https:// for this endpoint, with tls.ca if its authority is private",
  );
}

interface Address {
  host: string;
  port: number;
}

async function speaksTls(address: Address, signal: AbortSignal): Promise<boolean> {
  const socket = connect({ ...address, rejectUnauthorized: false }).on("error", () => undefined);
  onAbort(signal, () => socket.destroy());
  return once(socket, "secureConnect", { signal }).then(
    () => true,
    // One that wants a client certificate may say so before the handshake ends.
    (error: unknown) => errorCode(error)?.includes("_ALERT_") ?? false,
  );
}

async function speaksPlainly(address: Address, signal: AbortSignal): Promise<boolean> {
  const request = http.get({ ...address, path: "/version", agent: false, signal });
  request.on("error", () => undefined);
  const [response] = (await once(request, "response")) as [IncomingMessage];
  // A TLS server may answer plain HTTP too, but only with a 400.
  return response.on("error", () => undefined).statusCode !== 400;
}
