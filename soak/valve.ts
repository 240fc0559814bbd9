import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { listenOnFreePort, loopback } from "@/lab/free-port";

/** A TCP relay that can stop reading from the server. Unlike a silence, a stall loses no bytes. */
export async function startValve(targetPort: number) {
  const targets = new Set<Socket>();
  let stalled = false;

  const server = createServer({ noDelay: true }, (client) => {
    const target = connect({ host: loopback, port: targetPort, noDelay: true });
    targets.add(target);
    client.pipe(target);
    target.on("data", (chunk) => client.write(chunk));
    if (stalled) target.pause();
    client.on("error", () => target.destroy()).on("close", () => target.destroy());
    target.on("error", () => client.destroy());
    target.on("close", () => {
      targets.delete(target);
      client.destroySoon();
    });
  });

  return {
    port: await listenOnFreePort(server),
    stall() {
      stalled = true;
      for (const target of targets) target.pause();
    },
    release() {
      stalled = false;
      for (const target of targets) target.resume();
    },
    async stop() {
      for (const target of targets) target.destroy();
      await once(server.close(), "close");
    },
  };
}
