import { parentPort } from "node:worker_threads";
import { failureOf, type Call, type Reply, type Request } from "./calls";
import { renoted } from "./incidents/incident-file";
import { OpenRecordings } from "./open-recordings";
import { answer, type Bytes } from "./questions";

const recordings = new OpenRecordings();
const running = new Map<number, { stopper: AbortController; done: Promise<void> }>();

parentPort?.on("message", ({ id, ...call }: Request) => {
  if (call.call === "cancel") return running.get(id)?.stopper.abort();
  const stopper = new AbortController();
  const done = carryOut(call, stopper.signal)
    .then(
      (bytes) => reply({ id, bytes }),
      (error: unknown) => reply({ id, failure: failureOf(error) }),
    )
    .finally(() => running.delete(id));
  running.set(id, { stopper, done });
});

function reply(message: Reply): void {
  parentPort?.postMessage(message, message.bytes ? [message.bytes.buffer] : []);
}

async function carryOut(call: Call, signal: AbortSignal): Promise<Bytes | undefined> {
  switch (call.call) {
    case "ask": {
      const { of, question } = call;
      return "key" in of
        ? recordings.withIncident(of.key, of.file, (one) => answer(one, question, signal))
        : recordings.withOwn(of, (own) => answer(own, question, signal));
    }
    case "open":
      return recordings.withIncident(call.key, call.file, () => Promise.resolve(undefined));
    case "forget":
      recordings.forget(call.key);
      return undefined;
    case "renote":
      return new Uint8Array(await renoted(call.file, call.without, call.added));
    case "close": {
      const others = [...running.values()];
      for (const { stopper } of others) stopper.abort();
      await Promise.all([recordings.close(), ...others.map(({ done }) => done)]);
      return undefined;
    }
  }
}
