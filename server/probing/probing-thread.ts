// The server's own runner. Nothing that the main thread does can hold up a probe here.
import { parentPort } from "node:worker_threads";
import type { Gap } from "@/lib/kinds/run/run";
import { Observer } from "./observer";
import type { Batch, Orders } from "./protocol";
import { Runner } from "./runner";

/** Unlike an agent's, its gaps are Watchglass's own. */
export type FromThread = Batch | { gap: Gap };

const send = (message: FromThread) => parentPort?.postMessage(message);
const { signal } = new AbortController();
const observer = new Observer({ emit: ({ type, ...gap }) => send({ gap }) }, signal);
const runner = new Runner({ send, observer, signal });
parentPort?.on("message", (orders: Orders) => runner.take(orders));
