import { Refused } from "@/server/sources/watch/source";

/**
 * There are no credentials to send. `cause` is for a failed read or request, by which the observer
 * tells our own shortage of descriptors from broken credentials. A parser's error would quote secrets.
 */
export function unusable(message: string, cause?: unknown): Refused {
  const error = new Refused("credentials", message);
  return cause === undefined ? error : Object.assign(error, { cause });
}
