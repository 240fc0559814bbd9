import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";

type Reply = object | ((response: ServerResponse, url?: string) => void);

/** A scripted APISIX Control API on loopback. Assign to `reply`: a JSON body, or a handler. */
export async function startControlApi(reply: Reply = {}) {
  const requests: { url?: string; headers: IncomingHttpHeaders }[] = [];
  const server = createServer(({ url, headers }, response) => {
    requests.push({ url, headers });
    if (typeof api.reply === "function") api.reply(response, url);
    else response.end(JSON.stringify(api.reply));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const api = {
    address,
    url: `http://${address}`,
    reply,
    requests,
    stop: () =>
      new Promise<void>((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
  return api;
}

function split(address: string) {
  const colon = address.lastIndexOf(":");
  return { ip: address.slice(0, colon), port: Number(address.slice(colon + 1)) };
}

/** A node as APISIX reports it from 3.3. */
export function reported(address: string, status = "healthy", counter = {}, fields = {}) {
  const zeros = { success: 0, http_failure: 0, tcp_failure: 0, timeout_failure: 0 };
  const { ip, port } = split(address);
  return { ip, port, hostname: ip, status, counter: { ...zeros, ...counter }, ...fields };
}

/** An entry from APISIX 3.3 on. Lua writes an empty list as `{}`. */
export function entry(path: string, ...nodes: object[]) {
  return { name: `/apisix/${path}`, type: "http", nodes: nodes.length > 0 ? nodes : {} };
}

/** An entry up to APISIX 3.2. */
export function oldEntry(path: string, all: string[], healthy: string[]) {
  const nodes = (addresses: string[]) =>
    addresses.map(split).map(({ ip, port }) => ({ host: ip, port, weight: 1, priority: 0 }));
  const [src_type, src_id] = path.split("/");
  const healthy_nodes = healthy.length > 0 ? nodes(healthy) : {};
  return { name: `upstream#/apisix/${path}`, src_type, src_id, nodes: nodes(all), healthy_nodes };
}
