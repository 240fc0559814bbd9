import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:net";

export const loopback = "127.0.0.1";

// Below the range that kernels give to outgoing connections and to listeners on port 0, so a port
// is still free when something that was killed comes back to it.
const lowestPort = 15_000;
const highestPort = 32_000;
const attempts = 10;
const remembered = 2000;

/** One that was given out may look free only because its server has yet to start. */
const given: number[] = [];

function unusedPort(): number {
  const port = randomInt(lowestPort, highestPort);
  if (given.includes(port)) return unusedPort();
  if (given.push(port) > remembered) given.shift();
  return port;
}

/** A loopback port that nothing listens on now. To listen on one, use `onFreePorts`. */
export function freePort(): Promise<number> {
  return onFreePorts(async () => {
    const server = createServer();
    const port = await listen(server, unusedPort());
    await once(server.close(), "close");
    return port;
  });
}

/** Another process can take a free port before we bind it, so `start` runs again if one did. */
export async function onFreePorts<Started>(start: () => Promise<Started>): Promise<Started> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await start();
    } catch (error) {
      if (attempt === attempts || !isPortTaken(error)) throw error;
    }
  }
}

export function listenOnFreePort(server: Server): Promise<number> {
  return onFreePorts(() => listen(server, unusedPort()));
}

export async function listen(server: Server, port: number, host = loopback): Promise<number> {
  await once(server.listen(port, host), "listening");
  return port;
}

/** Node, Go and PostgreSQL word it alike. */
function isPortTaken(error: unknown): boolean {
  return error instanceof Error && /address already in use/i.test(error.message);
}
