import dns from "node:dns";
import http, { type RequestListener } from "node:http";
import https from "node:https";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import tls from "node:tls";
import { onTestFinished, vi } from "vitest";
import { createAuthority } from "@/lab/certificates";
import { listenOnFreePort } from "@/lab/free-port";

/**
 * A trusted https server under a name, and a proxy to it in `HTTPS_PROXY`, until the test ends. Both
 * are on loopback, where every name then leads: loopback's own names are never proxied.
 */
export async function behindProxy(name: string, answer: RequestListener) {
  const authority = await createAuthority();
  const server = https.createServer(await authority.issueServer({ names: [name] }), answer);
  const port = await listenOnFreePort(server);
  const tunnels: (string | undefined)[] = [];
  const proxy = http.createServer().on("connect", ({ url, headers }, client) => {
    tunnels.push(url);
    if (headers["proxy-authorization"] === undefined) {
      client.end("HTTP/1.1 407 No\r\n\r\n");
      return;
    }
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    pipeline(client, connect(port, "127.0.0.1"), client, () => undefined);
  });
  const address = `127.0.0.1:${await listenOnFreePort(proxy)}`;
  const { createSecureContext } = tls;
  const { lookup } = dns;
  vi.spyOn(tls, "createSecureContext").mockImplementation((options) =>
    createSecureContext({ ...options, ca: authority.cert }),
  );
  vi.spyOn(dns, "lookup").mockImplementation((_, ...rest) => lookup("127.0.0.1", ...rest));
  for (const variable of ["NO_PROXY", "no_proxy"]) vi.stubEnv(variable, "");
  vi.stubEnv("HTTPS_PROXY", `http://me:s3cret@${address}`);
  onTestFinished(() => {
    vi.restoreAllMocks();
    vi.unstubAllEnvs();
    for (const each of [server, proxy]) each.close();
  });
  return { tunnels, port, address };
}
