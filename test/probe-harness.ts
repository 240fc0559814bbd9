import { once } from "node:events";
import { createServer, type AddressInfo, type Server, type Socket } from "node:net";
import { onTestFinished } from "vitest";
import { probesSchema } from "@/server/config/probes-schema";
import { staticUpstreamSchema } from "@/server/config/upstream-schema";
import { Observer } from "@/server/probing/observer";
import { staticUpstreams } from "@/server/probing/plan-upstream";
import { Prober } from "@/server/probing/prober";
import { Runner } from "@/server/probing/runner";
import { systemClocks } from "@/server/util/clock";
import { CollectingReporter } from "./collecting-reporter";

/** Joins a runner to a pool with no thread or socket between them, so that fake timers reach both. */
export function runnerHere(options) {
  let link;
  const runner = new Runner({
    gather: (flush) => queueMicrotask(flush),
    send: (batch) => link?.hear(batch),
    ...options,
  });
  const join = (pool, outlet = {}) =>
    (link = pool.join({ name: "here", send: (orders) => runner.take(orders), ...outlet }));
  return { runner, join };
}

/** A prober that stops with the test. `configure` takes upstreams as the config file has them. */
export function startProber(options = {}) {
  const reporter = new CollectingReporter();
  const controller = new AbortController();
  const { signal } = controller;
  const observer = new Observer(reporter, signal, options.clocks ?? systemClocks);
  const { runner, join } = runnerHere({ observer, signal, ...options });
  const prober = new Prober({ reporter, observer, signal, startRunner: join, ...options });
  onTestFinished(() => controller.abort());
  return {
    reporter,
    prober,
    runner,
    observer,
    signal,
    state: () => reporter.state(),
    /** Takes `probes` as the config file has it. */
    limit: (probes: object, sites = []) => prober.configure(probesSchema.parse(probes), sites),
    stop: () => controller.abort(),
    configure: (...upstreams: object[]) =>
      prober.reconcile(
        "static",
        staticUpstreams(upstreams.map((u) => staticUpstreamSchema.parse(u))),
      ),
    /** The first node, or the first with this address. */
    node: (address?: string) =>
      [...reporter.state().nodes.values()].find((node) => !address || node.address === address),
  };
}

/** Listens on loopback until the test ends. */
export async function listen(server: Server, host = "127.0.0.1") {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => {
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket));
    // A probe hangs up as soon as it has read one line.
    socket.on("error", () => undefined);
  });
  await once(server.listen(0, host), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  const { port } = server.address() as AddressInfo;
  return { port, address: `${host}:${port}`, sockets, close: () => server.close() };
}

/** A backend that gives replies which no HTTP server would. It is called when a request arrives. */
export function rawBackend(reply: (socket: Socket, request: string) => void, host?: string) {
  const server = createServer((socket) =>
    socket.once("data", (data) => reply(socket, String(data))),
  );
  return listen(server, host);
}
