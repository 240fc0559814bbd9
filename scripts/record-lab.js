import { mkdir, writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { bin, ensureBuild } from "./ensure-build.js";
import { run } from "./run.js";
import { announce, Failure, script } from "./script.js";
import { servedAt } from "./served-at.js";

/** @typedef {import("../lib/protocol/lab").LabScenario} LabScenario */

const FOLDER = "recordings";
/** Time for every probe to have reported, so that a recording opens on a lab at rest. */
const SETTLE_MS = 10_000;

// `npm run record-lab [SCENARIO...]` makes the shipped recordings again, from real runs.
await script(async (wanted) => {
  await ensureBuild();
  const ids = wanted.length > 0 ? wanted : await withDemo(scenarioIds);
  await mkdir(FOLDER, { recursive: true });
  for (const id of ids) {
    announce(`Recording ${id}`);
    // A demo each, so that no recording's lanes hold the end of the one before.
    const file = await withDemo((url) => record(url, id));
    const path = `${FOLDER}/lab-${id}.watchglass`;
    await writeFile(path, file);
    announce(`Wrote ${path} (${Math.ceil(file.length / 1024)} KiB)`);
  }
});

/** @param {string} url */
async function scenarioIds(url) {
  const { scenarios } = /** @type {{ scenarios: LabScenario[] }} */ (
    await json(url, "GET", "lab/scenarios")
  );
  return scenarios.map(({ id }) => id);
}

/**
 * @param {string} url
 * @param {string} id
 */
async function record(url, id) {
  const route = `lab/scenarios/${encodeURIComponent(id)}`;
  await json(url, "PUT", "lab/background", { on: false });
  await json(url, "GET", route);
  await sleep(SETTLE_MS);

  let scenario = /** @type {LabScenario} */ (
    await json(url, "POST", `${route}/run`, { pace: "narrated" })
  );
  while (scenario.status === "running") {
    await sleep(500);
    scenario = /** @type {LabScenario} */ (await json(url, "GET", route));
  }
  if (scenario.status !== "done") {
    throw new Failure(`${id} did not run to its end: ${scenario.run?.error ?? "it was stopped"}`);
  }

  // The title is the only label that an exported copy keeps.
  const title = `Lab recording: ${scenario.title}`;
  const saved = /** @type {{ id: string }} */ (await json(url, "POST", `${route}/save`, { title }));
  return Buffer.from(await (await call(url, "GET", `incidents/${saved.id}/export`)).arrayBuffer());
}

/**
 * Runs the demo for as long as `work` takes.
 * @template Result
 * @param {(url: string) => Promise<Result>} work
 * @returns {Promise<Result>}
 */
async function withDemo(work) {
  const stop = new AbortController();
  /** @type {Promise<Result> | undefined} */
  let working;
  const { stoppedBy } = await run([process.execPath, bin, "demo", "--port", "0"], {
    signal: stop.signal,
    onLine(line) {
      const url = servedAt(line);
      if (url === undefined) return;
      working = work(url);
      void Promise.allSettled([working]).then(() => stop.abort());
    },
  });
  if (stoppedBy) throw new Failure(`stopped by ${stoppedBy}`);
  if (!working) throw new Failure("the demo did not start");
  return working;
}

/**
 * @param {Parameters<typeof call>} request
 * @returns {Promise<unknown>}
 */
async function json(...request) {
  return (await call(...request)).json();
}

/**
 * @param {string} url
 * @param {string} method
 * @param {string} route
 * @param {object} [body]
 */
async function call(url, method, route, body) {
  const response = await fetch(`${url}/api/v1/${route}`, { method, body: JSON.stringify(body) });
  if (response.ok) return response;
  throw new Failure(`${method} ${route} answered ${await response.text()}`);
}
