import { messageOf } from "@/server/util/errors";
import { Refused } from "../watch/source";

const REFUSALS: [RegExp, Refused["reason"]][] = [
  [/authentication failed|user name is empty|user name not found/, "credentials"],
  [/permission denied/, "permission"],
  [/certificate|SSL routines|\bTLS\b.*(alert|handshake)/i, "tls"],
];

/** Whether authenticating again would cure this error. */
export function isStaleToken(error: unknown): boolean {
  return /invalid auth token|revision of auth store is old/.test(messageOf(error));
}

export function isCompacted(error: unknown): boolean {
  return messageOf(error).includes("required revision has been compacted");
}

/** Keeps etcd's own words, without the framing that gRPC puts round them. */
export function etcdError(error: unknown): Error {
  const message = messageOf(error)
    .replace(/^\d+ [A-Z_]+: /, "")
    .replace(/^rpc error: code = \w+ desc = /, "")
    .replace(/^No connection established\. Last error: (Error: )?/, "")
    .replace(/\.? Resolution note: *$/, "")
    .replace(/ \(\d{4}-\d\d-\d\dT[\d:.]+Z\)/, "")
    .trim();
  const refusal = REFUSALS.find(([pattern]) => pattern.test(message));
  return refusal ? new Refused(refusal[1], message) : new Error(message);
}
