import { createServer } from "node:http";
import { pino } from "pino";
import { onTestFinished } from "vitest";
import { openAccessControl } from "@/server/api/access/access-control";
import { listen } from "@/server/api/serve-http";
import { attachStream } from "@/server/api/socket/attach-stream";
import { parseConfig } from "@/server/config/parse-config";
import { recorderForTest } from "./recorder-for-test";

/** A recorder with one watch, behind a real socket on loopback. */
export async function startStream() {
  const { journal, recorder } = recorderForTest();
  const stopper = new AbortController();
  const { signal } = stopper;
  const http = createServer();
  const { url, stopped } = await listen(http, { host: "127.0.0.1", port: 0 }, signal);
  const logged: string[] = [];
  const log = pino({}, { write: (line) => logged.push(line) });
  const access = await openAccessControl(parseConfig({}, { dir: "/" }), undefined, log);
  attachStream(http, { recorder, access, log, signal });
  onTestFinished(async () => {
    stopper.abort();
    await stopped;
  });

  recorder.emit({ type: "watch.added", watch: "w", kind: "etcd", target: "/", silenceLimitMs: 1 });
  let revision = 0;
  const write = (key = "/k") => {
    const change = { key, revision: String(++revision), change: "added", inferred: false } as const;
    recorder.emit({ type: "object.changed", watch: "w", ...change, after: { shown: true } });
  };
  return {
    journal,
    recorder,
    logged,
    write,
    url,
  };
}
