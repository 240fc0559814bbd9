import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { listenOnFreePort } from "@/lab/free-port";
import { parseJson } from "@/server/util/parse";

/** Takes alerts on loopback. Assign to `answer` to change what it says; without one it hangs. */
export async function startReceiver() {
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const body = parseJson(await text(request));
    const { answer } = receiver;
    receiver.requests.push({ method, url, headers, body });
    if (answer?.status === 200) receiver.bodies.push(body);
    if (answer) response.writeHead(answer.status, answer.headers).end(answer.body ?? url);
  });
  const receiver = {
    url: `http://127.0.0.1:${await listenOnFreePort(server)}`,
    answer: { status: 200, headers: {} },
    requests: [],
    /** Of the requests that it accepted. */
    bodies: [],
    async stop() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
  return receiver;
}
