import type { IncomingMessage } from "node:http";
import { Agent, get } from "node:https";
import { finished } from "node:stream/promises";
import { onAbort } from "@/server/util/signals";

export interface Endpoint {
  url: string;
  ca: string;
  token: string;
}

export type Get = (
  path: string,
  signal: AbortSignal,
) => Promise<Pick<IncomingMessage, "statusCode" | "headers">>;

/** A client that keeps its connections until `signal` aborts, and throws each body away. */
export function keptAlive({ url, ca, token }: Endpoint, signal: AbortSignal): Get {
  const agent = new Agent({ keepAlive: true, ca });
  onAbort(signal, () => agent.destroy());
  const headers = { authorization: `Bearer ${token}` };
  return async (path, deadline) => {
    signal.throwIfAborted();
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      get(url + path, { agent, headers, signal: deadline }, resolve).on("error", reject);
    });
    await finished(response.resume());
    return response;
  };
}
