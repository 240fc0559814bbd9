import { freePort, loopback } from "@/server/lab/free-port";
import type { BenchContext } from "../harness/benchmark";
import { NODES_PER_UPSTREAM } from "../harness/start-backend";
import { startProgram } from "./start-program";

export type CountingBackend = Awaited<ReturnType<typeof startCountingBackend>>;

/** An nginx that answers 200, and counts for itself how often it was asked. */
export async function startCountingBackend(context: BenchContext) {
  const addresses: string[] = [];
  while (addresses.length < NODES_PER_UPSTREAM) addresses.push(`${loopback}:${await freePort()}`);
  const url = `http://${addresses[0] ?? ""}/counts`;
  const paths = "client_body proxy fastcgi uwsgi scgi".replace(/\w+/g, "$&_temp_path $&;");
  const config = `
    daemon off; master_process off; pid nginx.pid; worker_rlimit_nofile 16384;
    events { worker_connections 8192; }
    http {
      access_log off; ${paths}
      server {
        ${addresses.map((address) => `listen ${address} backlog=4096;`).join(" ")}
        location / { return 200 ok; }
        location = /counts { stub_status; }
      }
    }`;
  const args = ["-p", ".", "-c", "config", "-e", "stderr"];
  await startProgram({ name: "nginx", config, args, url }, context);

  return {
    addresses,
    /** Totals since the start, and when they were read. */
    async count() {
      const text = await (await fetch(url, { signal: context.signal })).text();
      const totals = /^ (\d+) \d+ (\d+)/m.exec(text);
      if (!totals) throw new Error(`nginx gave no counts: ${text}`);
      return { at: performance.now(), connections: Number(totals[1]), requests: Number(totals[2]) };
    },
  };
}
