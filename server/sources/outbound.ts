import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { messageOf } from "../util/errors";
import { proxyAgent } from "./kubernetes/credentials/route";

interface Outbound {
  method: string;
  headers: Record<string, string>;
  body: string | undefined;
  /** As `environmentProxy` gives it. */
  proxy: string | undefined;
  signal: AbortSignal;
}

/** One request to a receiver or the identity provider. Node's `fetch` cannot go through a proxy. */
export async function requestOutbound(url: string, { body, proxy, ...options }: Outbound) {
  const isSecure = url.startsWith("https:");
  const agent = proxy !== undefined && proxyAgent(proxy, isSecure, { signal: options.signal });
  const sent = (isSecure ? https : http).request(url, { ...options, agent });
  sent.on("error", () => undefined).end(body);
  const [response] = (await once(sent, "response")) as [IncomingMessage];
  return response;
}

/** What a proxy said to a request for a tunnel, if that is why the request failed. */
export function tunnelRefusal(error: unknown): string | undefined {
  const [, status] = /^Bad response: (\d+)$/.exec(messageOf(error)) ?? [];
  return status && `the tunnel was refused with HTTP ${status}`;
}
