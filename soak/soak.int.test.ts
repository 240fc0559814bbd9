import { execFile } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";

const script = join(import.meta.dirname, "..", "scripts", "soak.js");

function soak(signal, ...args) {
  return new Promise((resolve) => {
    const child = execFile(process.execPath, [script, ...args], { signal }, (_, stdout, stderr) =>
      resolve({ code: child.exitCode, output: stdout + stderr }),
    );
  });
}

// It takes about a minute. The limit leaves a failing run the time to say what went wrong.
test(
  "every promise holds under one fault of each kind",
  { timeout: 420_000 },
  async ({ signal }) => {
    const { code, output } = await soak(signal, "--minutes", "0.5", "--seed", "1");

    expect(code, output).toBe(0);
    // The server logs only errors here, so anything between these two lines is one.
    expect(output).toMatch(/--seed 1\n\nSeed 1:/);
    expect(output.match(/^PASS /gm)).toHaveLength(7);
    expect(output).toMatch(/heap after GC +[\d.]+ MiB +[\d.]+ MiB/);
    expect(output).toMatch(/timers +[1-9]\d* +[1-9]\d*/);
    expect(output).toMatch(/sockets +[1-9]\d* +[1-9]\d*/);
  },
);

test("a bad flag exits with 2 and is named", async ({ signal }) => {
  const { code, output } = await soak(signal, "--minutes", "ten");

  expect(code).toBe(2);
  expect(output).toContain('--minutes must be a number from 0 to 240, not "ten"');
});
