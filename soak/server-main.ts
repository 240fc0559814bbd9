// The Watchglass server under test, in a process of its own so that its resources are its own.
// It is given its config as an argument, and answers each order with a message.
import { subscribe } from "node:diagnostics_channel";
import type { Worker } from "node:worker_threads";
import { pino } from "pino";
import { parseConfig } from "@/server/config/parse-config";
import { serve } from "@/server/serve";
import { threadStarts } from "@/server/util/thread";
import { measureResources } from "./measure-resources";

export type Order = { do: "measure" } | { do: "kill thread"; name: string };

/** What the harness's own faults make it say. Any other error is shown. */
const PROVOKED =
  /thread.* died|history is out of reach|by itself|recording has stopped|restart would/;

const threads = new Map<string, Worker>();
subscribe(threadStarts.name, (started) => {
  const { name, worker } = started as { name: string; worker: Worker };
  threads.set(name, worker);
  worker.once("exit", () => threads.get(name) === worker && threads.delete(name));
});

async function obey(order: Order) {
  if (order.do === "measure") return measureResources();
  const thread = threads.get(order.name);
  await thread?.terminate();
  return { wasRunning: thread !== undefined };
}

const stopper = new AbortController();
// However the harness dies, this process goes with it.
process.on("disconnect", () => process.exit());
process.on("SIGTERM", () => stopper.abort());
process.on("message", (order: Order) => void obey(order).then((answer) => process.send?.(answer)));

const config = parseConfig(JSON.parse(process.argv[2] ?? ""), { dir: process.cwd() });
const write = (line: string) => PROVOKED.test(line) || process.stdout.write(line);
const { url, closed } = await serve(config, {
  log: pino({ level: "error" }, { write }),
  signal: stopper.signal,
  pages: (_request, response) => response.writeHead(404).end(),
});
process.send?.(url);
await closed;
process.exit();
