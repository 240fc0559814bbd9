import { fork } from "node:child_process";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { freePort, loopback } from "@/lab/free-port";
import { scratchDir } from "@/server/util/folders";
import type { BenchContext } from "./benchmark";
import type { Reading } from "./gauge-main";
import { lastRelease } from "./last-release";
import { until } from "./until";

export type BenchServer = Awaited<ReturnType<typeof startServer>>;

/** Runs the built `watchglass serve` as a user would. BENCH_PROFILE names a folder for CPU profiles. */
export function startServer(config: object, context: BenchContext, dataDir?: string) {
  // One nginx stands in for thousands of nodes, on fewer addresses than they would have.
  const probes = { maxRatePerAddress: 1_000_000 };
  return startBin("dist/watchglass.js", { probes, ...config }, context, dataDir);
}

/** The same for the last release, to measure against. `config` must be one that it knows. */
export async function startLastRelease(config: object, context: BenchContext, dataDir?: string) {
  return startBin(await lastRelease(), config, context, dataDir);
}

async function startBin(bin: string, config: object, context: BenchContext, dataDir?: string) {
  const { teardown, signal } = context;
  const { path: dir, remove } = scratchDir("bench");
  teardown.add(remove);
  const port = await freePort();
  const file = join(dir, "watchglass.yaml");
  const given = "history" in config ? (config.history as object) : {};
  const history = { dir: dataDir ?? join(dir, "data"), ...given };
  await writeFile(file, JSON.stringify({ server: { port }, ...config, history }));

  const profiles = process.env.BENCH_PROFILE;
  const child = fork(bin, ["serve", "--config", file], {
    stdio: ["ignore", "ignore", "inherit", "ipc"],
    execArgv: [
      "--expose-gc",
      // The two entry points are bundled side by side.
      `--import=${new URL("gauge-main.mjs", import.meta.url).href}`,
      ...(profiles ? ["--cpu-prof", `--cpu-prof-dir=${profiles}`] : []),
    ],
  });
  const exited = once(child, "exit");
  async function stop(how: NodeJS.Signals = "SIGTERM") {
    child.kill(how);
    await exited;
  }
  teardown.add(() => stop());

  const url = `http://${loopback}:${port}`;
  await until("the server to listen", signal, () => {
    if (child.exitCode !== null) throw new Error(`the server exited with ${child.exitCode}`);
    return fetch(`${url}/readyz`).then(
      ({ ok }) => ok,
      () => false,
    );
  });

  return {
    url,
    dataDir: history.dir,
    stop,
    async get<Answer>(route: string): Promise<Answer> {
      const response = await fetch(`${url}/api/v1/${route}`, { signal });
      if (!response.ok)
        throw new Error(`${route} got ${response.status}: ${await response.text()}`);
      return (await response.json()) as Answer;
    },
    /** With `collect`, garbage is collected first, which is itself a stall. */
    async read(how: "plain" | "collect" = "plain"): Promise<Reading> {
      child.send(how);
      return (await once(child, "message", { signal }))[0] as Reading;
    },
  };
}
