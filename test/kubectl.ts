import { execFile } from "node:child_process";
import { vi } from "vitest";
import { findBinary } from "@/lab/binaries";
import { runCli } from "@/server/cli/run-cli";

const binary = findBinary("kubectl", process.env);
export const hasKubectl = binary !== undefined;

/** Runs the real kubectl with no input. `env.HOME` holds its cache of discovery. */
export function kubectl(args, env) {
  return new Promise((resolve) => {
    const options = { env: { PATH: process.env.PATH, ...env } };
    execFile(binary, args, options, (error, stdout, stderr) =>
      resolve({ code: error ? error.code : 0, stdout, stderr }),
    ).stdin.end();
  });
}

/** Runs our command in this process, which is far cheaper than a new one. One runs at a time. */
export function watchglass(args, env) {
  const output = { stdout: "", stderr: "" };
  const spies = [
    vi.spyOn(console, "log").mockImplementation((line) => (output.stdout += `${line}\n`)),
    vi.spyOn(console, "error").mockImplementation((line) => (output.stderr += `${line}\n`)),
  ];
  for (const [name, value] of Object.entries({ KUBECONFIG: "", ...env })) vi.stubEnv(name, value);
  const ended = runCli(["node", "watchglass", ...args])
    .then((code) => ({ code, ...output }))
    .finally(() => {
      for (const spy of spies) spy.mockRestore();
      vi.unstubAllEnvs();
    });
  return { output, ended };
}
