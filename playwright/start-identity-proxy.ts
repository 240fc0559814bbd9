import { once } from "node:events";
import { createServer, request, type IncomingMessage } from "node:http";
import { connect, type AddressInfo } from "node:net";
import { pipeline } from "node:stream";

/** Stands in for an SSO proxy. It vouches for `user`, and with none it redirects to a login. */
export async function startIdentityProxy(port: number) {
  const signedIn: { user?: { name: string; groups: string } } = {};
  const headersOf = ({ headers }: IncomingMessage) =>
    signedIn.user && {
      ...headers,
      "x-forwarded-user": Buffer.from(signedIn.user.name).toString("latin1"),
      "x-forwarded-groups": signedIn.user.groups,
    };

  const server = createServer((incoming, response) => {
    const { method, url: path } = incoming;
    const headers = headersOf(incoming);
    if (path === "/login") return void response.end("The identity provider");
    if (!headers) return void response.writeHead(302, { location: "/login" }).end();
    const onward = request({ host: "127.0.0.1", port, method, path, headers }, (answer) => {
      response.writeHead(answer.statusCode ?? 502, answer.headers);
      pipeline(answer, response, () => undefined);
    });
    incoming.pipe(onward).on("error", () => response.destroy());
  });

  server.on("upgrade", (incoming, socket) => {
    const headers = headersOf(incoming);
    if (!headers) return void socket.destroy();
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${String(value)}\r\n`);
    const onward = connect(port, "127.0.0.1");
    onward.write(`GET ${incoming.url} HTTP/1.1\r\n${lines.join("")}\r\n`, "latin1");
    pipeline(socket, onward, socket, () => undefined);
  });

  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    signedIn,
    stop: () => server.close().closeAllConnections(),
  };
}
