import type { Agent } from "node:http";
import type { LookupFunction } from "node:net";
import { HttpProxyAgent, HttpsProxyAgent } from "hpagent";
import { SocksProxyAgent } from "socks-proxy-agent";

interface Dialling {
  signal: AbortSignal;
  /** For the proxy's own name. */
  lookup?: LookupFunction;
}

/** An agent for one request, so that aborting the request also ends a tunnel that is half made. */
export function proxyAgent(proxy: string, secure: boolean, { signal, lookup }: Dialling): Agent {
  // With socks5h the proxy resolves the server's name, as it does for kubectl.
  if (/^socks5:/i.test(proxy)) {
    const socketOptions = { lookup };
    return new SocksProxyAgent(proxy.replace(/^socks5/i, "socks5h"), { socketOptions });
  }
  const proxyRequestOptions: object = { signal, lookup };
  const options = { proxy, proxyRequestOptions };
  return secure ? new HttpsProxyAgent(options) : new HttpProxyAgent(options);
}
