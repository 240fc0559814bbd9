import type { Agent } from "node:http";
import { HttpProxyAgent, HttpsProxyAgent } from "hpagent";
import { SocksProxyAgent } from "socks-proxy-agent";

/** An agent for one request, so that aborting the request also ends a tunnel that is half made. */
export function proxyAgent(proxy: string, secure: boolean, signal: AbortSignal): Agent {
  // With socks5h the proxy resolves the server's name, as it does for kubectl.
  if (/^socks5:/i.test(proxy)) return new SocksProxyAgent(proxy.replace(/^socks5/i, "socks5h"));
  const proxyRequestOptions: object = { signal };
  const options = { proxy, proxyRequestOptions };
  return secure ? new HttpsProxyAgent(options) : new HttpProxyAgent(options);
}
