import { once } from "node:events";
import { createServer, request } from "node:http";
import { createServer as createRawServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { relayElsewhere } from "./relay";

async function portOf(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return server.address().port;
}

/** Asks a follower for a websocket, which it passes on to a leader that does this with it. */
async function upgradeThrough(onConnection) {
  const leader = await portOf(createRawServer(onConnection));
  const follower = createServer();
  relayElsewhere(follower, () => `127.0.0.1:${leader}`);
  const headers = { connection: "upgrade", upgrade: "websocket" };
  return once(
    request({ host: "127.0.0.1", port: await portOf(follower), headers }).end(),
    "upgrade",
  );
}

test("a websocket that is passed on gets all of its answer", async () => {
  const answer =
    "HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: websocket\r\n\r\n";
  const [response, socket] = await upgradeThrough((link) => link.resume().end(answer));
  socket.destroy();
  expect(response.statusCode).toBe(101);
});

test("a websocket for a frozen leader is closed, so that its agent tries the next", async () => {
  await expect(upgradeThrough((link) => link.resume())).rejects.toMatchObject({
    code: "ECONNRESET",
  });
});
