import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { processesWith } from "@/test/processes";
import { scratchForTest } from "@/test/scratch-for-test";
import manifest from "../package.json";
import { run, step } from "./run.js";

/** Real npm runs a script like ours, whose server exits 5 on SIGINT and 6 on SIGTERM. */
async function npmStart() {
  const dir = scratchForTest();
  const write = (name, text) => writeFileSync(join(dir, name), text);
  const start = manifest.scripts.start.replace("scripts/start.js", join(dir, "start.js"));
  write("package.json", JSON.stringify({ type: "module", scripts: { start } }));
  write(
    "server.js",
    `process.on("SIGINT", () => process.exit(5)).on("SIGTERM", () => process.exit(6));
     setTimeout(() => {}, 60_000);
     console.log("up");`,
  );
  write(
    "start.js",
    `import { run } from "${import.meta.dirname}/run.js";
     import { script } from "${import.meta.dirname}/script.js";
     await script(async () => {
       process.exitCode = (await run(["node", "${dir}/server.js"])).code;
     });`,
  );
  const npm = spawn("npm", ["start", "--silent", "--no-update-notifier"], { cwd: dir });
  onTestFinished(() => void npm.kill());
  await once(npm.stdout, "data");
  return { npm, running: (file = "") => processesWith(`${dir}/${file}`) };
}

test.each([
  ["SIGINT", 5],
  ["SIGTERM", 6],
])("%s to npm reaches the server, and the server's exit code comes back", async (signal, code) => {
  const { npm } = await npmStart();
  npm.kill(signal);
  expect(await once(npm, "exit")).toEqual([code, null]);
});

test.each(["npm", "the script"])("SIGKILL to %s leaves nothing running", async (victim) => {
  const { npm, running } = await npmStart();
  process.kill(victim === "npm" ? npm.pid : running("start.js")[0].pid, "SIGKILL");
  await expect.poll(running).toEqual([]);
});

test("a death by signal has a shell's exit code, and a failed step keeps its code", async () => {
  expect((await run(["sh", "-c", "kill -9 $$"])).code).toBe(137);
  await expect(step("it failed", ["sh", "-c", "exit 3"])).rejects.toMatchObject({
    message: "it failed",
    exitCode: 3,
  });
});
