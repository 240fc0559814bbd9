import { Agent, get, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { freePort, loopback } from "@/lab/free-port";
import { CURVES } from "@/server/util/address";
import { pause } from "@/server/util/signals";
import type { BenchContext } from "../harness/benchmark";
import { upstreamsOn, type Backend } from "../harness/start-backend";
import { requireNoFailure } from "./failures";
import { serveNodes, type Load } from "./serve-nodes";
import { startProgram } from "./start-program";

/** Scrapes of blackbox_exporter that may be under way at once. */
const SCRAPERS = 20;

interface Running {
  read: () => Promise<{ cpuMs: number; peakRssBytes?: number }>;
  /** Rejects if any of its probes failed. */
  stop: () => Promise<void>;
}

/** Starts something that probes so many nodes, with a path for each upstream. */
export type Peer = (load: Load, backend: Backend, context: BenchContext) => Promise<Running>;

export const watchglass: Peer = async (load, backend, context) => {
  const server = await serveNodes(load, backend, context);
  return { read: () => server.read(), stop: () => requireNoFailure(server).finally(server.stop) };
};

/** On one thread, which is its cheapest, and with no log. */
export const haproxy: Peer = async ({ nodes, interval }, { addresses, caFile }, context) => {
  const check = `check inter ${interval}s ${caFile ? `check-ssl verify required ca-file ${caFile}` : ""}`;
  const stats = `${loopback}:${await freePort()}`;
  const backends = upstreamsOn(addresses, nodes, interval).map(
    ({ id }) => `
      backend ${id}
        option httpchk
        http-check send meth GET uri /${id} ver HTTP/1.1 hdr Host ${loopback}
        ${addresses.map((address, n) => `server n${n} ${address} ${check}`).join("\n")}`,
  );
  const config = `
    global
      nbthread 1
      maxconn 100
    defaults
      mode http
      timeout connect 1s
      timeout check 1s
      timeout client 10s
      timeout server 10s
    frontend stats
      bind ${stats}
      stats enable
      stats uri /
    ${backends.join("")}\n`;
  const url = `http://${stats}/;csv`;
  const args = ["-db", "-f", "config"];
  // With OpenSSL's own choice of curve, its handshakes too cost several times as much.
  const openssl = `Groups = ${CURVES}`;
  const program = { name: "haproxy", config, args, url, openssl } as const;
  const { read, stop } = await startProgram(program, context);
  return {
    read,
    async stop() {
      // A star marks a node whose next check is under way.
      const passing = (await (await fetch(url)).text()).match(/,(\* )?L7OK,/g)?.length ?? 0;
      await stop();
      if (passing !== nodes) throw new Error(`HAProxy sees ${passing} of ${nodes} nodes pass`);
    },
  };
};

/**
 * It probes when it is scraped, so this process stands in for Prometheus, on kept-alive connections
 * and without compression. Where it cannot make all the probes, it makes as many as it can.
 */
export const blackboxExporter: Peer = async ({ nodes, interval }, { addresses }, context) => {
  const listen = `${loopback}:${await freePort()}`;
  const health = { prober: "http", timeout: "5s", http: { preferred_ip_protocol: "ip4" } };
  const url = `http://${listen}`;
  const { read, stop } = await startProgram(
    {
      name: "blackbox_exporter",
      config: JSON.stringify({ modules: { health } }),
      args: ["--config.file=config", `--web.listen-address=${listen}`, "--log.level=error"],
      url,
    },
    context,
  );
  const agent = new Agent({ keepAlive: true });
  const done = new AbortController();
  context.teardown.add(() => done.abort());
  const startedAt = performance.now();
  let asked = 0;

  async function scrapeInTurn(): Promise<void> {
    while (!done.signal.aborted) {
      const target = `http://${addresses[asked % addresses.length] ?? ""}/health`;
      const waitMs = startedAt + (asked++ * interval * 1000) / nodes - performance.now();
      if (waitMs > 0) await pause(waitMs, context.signal);
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        get(`${url}/probe?module=health&target=${target}`, { agent }, resolve).on("error", reject);
      });
      if (!(await text(response)).includes("\nprobe_success 1")) {
        throw new Error(`blackbox_exporter's probe of ${target} failed`);
      }
    }
  }

  const scraping = Promise.allSettled(Array.from({ length: SCRAPERS }, scrapeInTurn));
  return {
    read,
    async stop() {
      done.abort();
      const failed = (await scraping).find((scraper) => scraper.status === "rejected");
      agent.destroy();
      await stop();
      if (failed) throw failed.reason;
    },
  };
};
