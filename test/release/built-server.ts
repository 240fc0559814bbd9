import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { vi } from "vitest";

export const bin = resolve(JSON.parse(readFileSync("package.json", "utf8")).bin.watchglass);
const shiftedClock = new URL("shifted-clock.js", import.meta.url).href;

/**
 * Runs the built bin in a new folder until `stop()`, so that several tests can share it. `prepare`
 * may fill the folder first. Its clock starts at `now`, and `get` and `call` send the config's token.
 */
export async function startBuilt(args, { config, prepare, now } = {}) {
  const dir = mkdtempSync(join(tmpdir(), "watchglass-test-"));
  prepare?.(dir);
  if (config) writeFileSync(join(dir, "watchglass.yaml"), JSON.stringify(config));
  const line = [
    ...(now ? ["--import", shiftedClock] : []),
    ...[bin, ...args, "--port", "0"],
    ...(config ? ["--config", "watchglass.yaml"] : []),
  ];
  const env = { ...process.env, ...(now && { CLOCK_SHIFT_MS: String(now - Date.now()) }) };
  const child = spawn(process.execPath, line, { cwd: dir, env });
  const closed = once(child, "close");
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));

  async function stop() {
    child.kill("SIGKILL");
    await closed;
    rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  }

  const address = () => /Watchglass is at ([^"\s]+)/.exec(output)?.[1].replace(/\/$/, "");
  const hasSettled = () => address() ?? child.exitCode !== null;
  const url = await vi.waitUntil(hasSettled, { timeout: 100_000 }).then(address, address);
  if (!url) {
    await stop();
    throw new Error(`watchglass ${args.join(" ")} did not start:\n${output}`);
  }

  /** Takes a line such as `GET /livez`. A body is sent as JSON, unless it is a file's bytes. */
  async function call(request, body = undefined, headers = undefined) {
    const [method, path] = request.split(" ");
    const token = config?.auth?.token;
    const isJson = body !== undefined && !Buffer.isBuffer(body);
    const response = await fetch(url + path, {
      method,
      body: isJson ? JSON.stringify(body) : body,
      headers: {
        ...(isJson && { "content-type": "application/json" }),
        ...(headers ?? (token && { authorization: `Bearer ${token}` })),
      },
    });
    const hasJson = /json/.test(response.headers.get("content-type"));
    return { status: response.status, body: await (hasJson ? response.json() : response.text()) };
  }

  return { url, stop, call, get: async (path) => (await call(`GET /api/v1/${path}`)).body };
}

/** An upstream of one node, whose probes go to `backend` whatever the node's address is. */
export function upstreamAt(backend, id, address) {
  const active = {
    port: Number(new URL(backend.url).port),
    healthy: { interval: 0.2, successes: 1 },
    unhealthy: { interval: 0.2, http_failures: 1 },
  };
  return { id, nodes: { [address]: 1 }, checks: { active } };
}
