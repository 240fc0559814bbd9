import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createAuthority } from "@/lab/certificates";
import { freePort, loopback } from "@/lab/free-port";
import { processControls } from "@/lab/process";
import { scratchDir } from "@/server/util/folders";
import { debianProgram } from "@/test/debian-program";
import type { BenchContext } from "./benchmark";

export const NODES_PER_UPSTREAM = 10;

export type Backend = Awaited<ReturnType<typeof startBackend>>;

/**
 * An nginx that answers 200 to everything, on a port for each node of an upstream. With `tls`, it has
 * a P-256 certificate from the authority in `caFile`.
 */
export async function startBackend(
  { teardown, signal }: BenchContext,
  { logs = false, tls = false } = {},
) {
  const { path: dir, remove } = scratchDir("nginx");
  teardown.add(remove);
  const addresses: string[] = [];
  while (addresses.length < NODES_PER_UPSTREAM) addresses.push(`${loopback}:${await freePort()}`);
  const counts = `${loopback}:${await freePort()}`;
  const caFile = join(dir, "ca.pem");
  if (tls) {
    const authority = await createAuthority();
    const { cert, key } = await authority.issueServer();
    await writeFile(caFile, authority.cert);
    await writeFile(join(dir, "own.pem"), `${cert}\n${key}`);
  }
  const secure = "ssl_certificate own.pem; ssl_certificate_key own.pem; ssl_protocols TLSv1.3;";
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
  await writeFile(
    join(dir, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; worker_rlimit_nofile 16384;
     events { worker_connections 8192; }
     http {
       log_format arrival "$msec $uri";
       access_log ${logs ? "arrivals.log arrival" : "off"};
       ${temporary.map((name) => `${name}_temp_path ${name};`).join(" ")}
       server {
         ${addresses.map((address) => `listen ${address} ${tls ? "ssl" : ""} backlog=4096;`).join(" ")}
         listen ${counts};
         ${tls ? secure : ""}
         location / { return 200 ok; }
         location = /counts { stub_status; }
       }
     }`,
  );
  const binary = await debianProgram("nginx");
  const { controls } = processControls(() => ({
    binary,
    args: ["-p", dir, "-c", "nginx.conf", "-e", "stderr"],
    isReady: async () => (await fetch(`http://${counts}`)).ok,
    signal,
  }));
  teardown.add(controls.kill);
  await controls.start();

  /** What nginx itself has counted since its start, and when that was read. */
  async function count() {
    const text = await (await fetch(`http://${counts}/counts`, { signal })).text();
    const totals = /^ (\d+) \d+ (\d+)/m.exec(text);
    if (!totals) throw new Error(`nginx gave no counts: ${text}`);
    return { at: performance.now(), connections: Number(totals[1]), requests: Number(totals[2]) };
  }
  return {
    ...controls,
    addresses,
    count,
    caFile: tls ? caFile : undefined,
    logFile: join(dir, "arrivals.log"),
  };
}

/**
 * The `upstreams` of a config: so many nodes on the backend, each probed every `interval` seconds.
 * Each upstream has a path of its own, so no two nodes share a probe.
 */
export function upstreamsOn(
  addresses: string[],
  nodes: number,
  interval: number,
  name = "service",
) {
  return Array.from({ length: nodes / addresses.length }, (_, index) => ({
    id: `${name}-${index}`,
    nodes: Object.fromEntries(addresses.map((address) => [address, 1])),
    checks: {
      active: { http_path: `/${name}-${index}`, healthy: { interval }, unhealthy: { interval } },
    },
  }));
}
