import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { freePort } from "@/lab/free-port";
import { processControls } from "@/lab/process";
import { scratchDir } from "@/server/util/folders";

const bin = join(import.meta.dirname, "../dist/watchglass.js");

interface Options {
  /** The data folder, in place of a new one. */
  dataDir?: string;
  /** An incident file to show with `watchglass open`, in place of serving. */
  open?: string;
}

type Config = Record<string, unknown> & {
  history?: Record<string, unknown>;
  server?: Record<string, unknown> & { basePath?: string };
};

/** Runs the built `watchglass serve`. It comes back on the same port and history. */
export async function startWatchglass(config: Config, { dataDir = "./data", open }: Options = {}) {
  if (!existsSync(bin)) throw new Error("Watchglass is not built: run `npm run build`");
  const dir = scratchDir("browser");
  const file = join(dir.path, "watchglass.yaml");
  const port = await freePort();
  const url = `http://127.0.0.1:${port}${config.server?.basePath ?? ""}`;
  const server = { ...config.server, port };
  writeFileSync(
    file,
    stringify({ ...config, server, history: { ...config.history, dir: dataDir } }),
  );

  const { controls, terminate } = processControls(() => ({
    binary: process.execPath,
    args: [bin, ...(open ? ["open", open, "--port", String(port)] : ["serve", "--config", file])],
    isReady: async () => (await fetch(`${url}/readyz`)).ok,
  }));
  await controls.start();

  return {
    ...controls,
    terminate,
    file,
    url,
    port,
    async stop() {
      await controls.kill();
      await dir.remove();
    },
  };
}
