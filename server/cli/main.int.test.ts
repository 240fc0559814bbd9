import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { kubeconfigDir } from "@/test/kubeconfig-dir";
import { runBin } from "@/test/run-bin";
import { freePort } from "@/lab/free-port";

const { version } = JSON.parse(readFileSync("package.json", "utf8"));

describe("usage", () => {
  test("--version and --help exit 0", async () => {
    expect(await runBin(["--version"]).ended).toMatchObject({
      code: 0,
      stdout: `${version}\n`,
    });
    expect(await runBin(["serve", "--help"]).ended).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("--kubeconfig"),
    });
  });

  test.each([
    ["", "Usage: watchglass"],
    ["serf", "Did you mean serve?"],
    ["serve --prot 1", "Did you mean --port?"],
    ["serve extra", "too many arguments"],
    ["serve --config a --config b", "only once"],
    ["serve --config nope.yaml", "nope.yaml does not exist"],
    ["serve --host 192.0.2.1", "auth: { mode: token"],
    ["serve --base-path /..", "--base-path: must be a path"],
    ["demo --host 192.0.2.1", "ssh -L"],
    ["demo --port x", "--port: must be a whole number"],
    ["check", "--config"],
    ["check --config nope.yaml --connect", "nope.yaml does not exist"],
  ])("`watchglass %s` exits 2 and says why", async (line, words) => {
    const { ended } = runBin(line.split(" ").filter(Boolean));
    expect(await ended).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(words) });
  });
});

describe("check", () => {
  test("accepts the sample config, and warns of a kubeconfig that is not there", async () => {
    expect(await runBin(["check", "--config", resolve("watchglass.example.yaml")]).ended).toEqual({
      code: 0,
      stdout: expect.stringContaining("is valid: 1 etcd source, 1 upstream, 1 cluster\n"),
      stderr: expect.stringMatching(/^warning: cluster prod: there is no kubeconfig at /),
    });
  });

  test.each(["check", "serve"])(
    "%s exits 2 for a bad config, with the place and an example",
    async (command) => {
      const { dir, write } = kubeconfigDir();
      write("w.yaml", "server:\n  prot: 80\n");
      expect(await runBin([command, "--config", "w.yaml"], dir).ended).toMatchObject({
        code: 2,
        stderr: expect.stringContaining(
          `w.yaml:2: server.prot: is not a known key. Did you mean port?\n    example: port: 4680\n`,
        ),
      });
    },
  );
});

describe("serve", () => {
  test("serves while its sources are down, and exits 0 on SIGTERM", async () => {
    const { dir, write, kubeconfig } = kubeconfigDir();
    const nobody = `127.0.0.1:${await freePort()}`;
    write("w.yaml", {
      etcd: [{ name: "gw", endpoints: [nobody] }],
      clusters: [
        { name: "down", kubeconfig: kubeconfig({ server: `https://${nobody}` }) },
        { name: "lost", kubeconfig: "nope", watch: [{ resource: "nodes" }] },
      ],
    });
    const { child, ended, url } = runBin(["serve", "--config", "w.yaml", "--port", "0"], dir);
    const base = await url();
    await expect
      .poll(async () => (await fetch(`${base}/api/v1/state`)).json())
      .toMatchObject({
        watches: [
          { id: "gw", status: "retrying" },
          { id: "lost/nodes", status: "failed" },
        ],
        clusters: [
          { name: "down", observed: "unreachable", ready: "False" },
          { name: "lost", observed: "misconfigured", ready: "Unknown" },
        ],
      });
    expect((await fetch(`${base}/readyz`)).status).toBe(200);
    child.kill("SIGTERM");
    expect(await ended).toMatchObject({ code: 0, stderr: "" });
  });

  test("a taken port or data folder is one line and exit 1, and repeated Ctrl-C is exit 0", async () => {
    const { dir } = kubeconfigDir();
    const first = runBin(["serve", "--port", "0"], dir);
    const { port } = new URL(await first.url());
    expect(await runBin(["serve", "--port", port]).ended).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^error: .*the port is in use.*\n$/),
    });
    expect(await runBin(["serve", "--port", "0"], dir).ended).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^error: .*--data-dir.*\n$/),
    });

    first.child.kill("SIGINT");
    await setImmediate();
    first.child.kill("SIGINT");
    expect(await first.ended).toMatchObject({ code: 0, stderr: "" });
  });

  test("a signal during start-up is a clean exit", async () => {
    // Reading its config from a pipe holds the process in its start-up for as long as we like.
    const { dir } = kubeconfigDir();
    execFileSync("mkfifo", [`${dir}/w.yaml`]);
    const { child, ended } = runBin(["serve", "--config", "w.yaml", "--port", "0"], dir);
    const pipe = await open(`${dir}/w.yaml`, "w");
    child.kill("SIGINT");
    await pipe.close();
    expect(await ended).toMatchObject({ code: 0, stderr: "" });
  });
});
