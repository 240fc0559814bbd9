import { createHash, randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { create } from "tar";
import { expect, onTestFinished, test } from "vitest";
import { runTypeScript } from "@/test/run-typescript";
import { scratchForTest } from "@/test/scratch-for-test";
import { binaryCache, findBinary, requireBinary } from "../binaries";
import { listenOnFreePort } from "../free-port";
import { condaInstallers } from "./conda";
import { ensureBinaries, ensureControllers } from "./ensure-binaries";
import { envtestArchive, envtestInstaller } from "./envtest";

const both = { etcd: "exit 0", "kube-apiserver": "exit 0" };

function programs(scripts, dir = scratchForTest()) {
  mkdirSync(dir, { recursive: true });
  for (const [name, body] of Object.entries(scripts)) {
    writeFileSync(join(dir, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  }
  return dir;
}

/** Serves an archive laid out as envtest's is. `served.answer` can be changed. */
async function serveArchive(scripts = both) {
  const cwd = scratchForTest();
  const folder = programs(scripts, join(cwd, "controller-tools/envtest"));
  writeFileSync(join(folder, "kubectl"), randomBytes(100_000));
  await create({ cwd, gzip: true, file: join(cwd, "archive") }, ["controller-tools"]);
  const bytes = readFileSync(join(cwd, "archive"));

  const server = createServer((_request, response) => {
    served.requests++;
    served.answer(response, bytes);
  });
  onTestFinished(() => server.close().closeAllConnections());
  const served = {
    url: `http://127.0.0.1:${await listenOnFreePort(server)}/envtest.tar.gz`,
    sha512: createHash("sha512").update(bytes).digest("hex"),
    requests: 0,
    answer: whole,
  };
  return served;
}

const whole = (response, bytes) => response.end(bytes);

function machine(extra = {}) {
  const env = { HOME: scratchForTest(), ...extra };
  return {
    env,
    ensure: (...installers) => ensureBinaries({ env, installers, progress: () => undefined }),
    cached: () => readdirSync(dirname(binaryCache(env)), { recursive: true }).sort(),
  };
}

const installed = ["bin", "bin/etcd", "bin/kube-apiserver"];

test("KUBEBUILDER_ASSETS comes before PATH, and PATH before the cache", () => {
  const { env } = machine({ KUBEBUILDER_ASSETS: programs({ etcd: "" }), PATH: programs(both) });
  programs(both, binaryCache(env));
  expect(findBinary("etcd", env)).toBe(join(env.KUBEBUILDER_ASSETS, "etcd"));
  expect(findBinary("kube-apiserver", env)).toBe(join(env.PATH, "kube-apiserver"));
  expect(findBinary("etcd", { HOME: env.HOME })).toBe(join(binaryCache(env), "etcd"));
});

test("a missing binary is an error that says how to get it", () => {
  expect(() => requireBinary("etcd", machine().env)).toThrow(/etcd is not in .*npm test/);
});

test("the archive is chosen by Node's names for the platform", () => {
  expect(envtestArchive("linux", "x64").url).toMatch(/linux-amd64\.tar\.gz$/);
  expect(envtestArchive("darwin", "arm64").url).toMatch(/darwin-arm64\.tar\.gz$/);
  expect(envtestArchive("win32", "x64")).toBeUndefined();
});

test("the archive is installed once", async () => {
  const [served, { ensure, cached }] = [await serveArchive(), machine()];
  await ensure(envtestInstaller(served));
  await ensure(envtestInstaller(served));
  expect([cached(), served.requests]).toEqual([installed, 1]);
});

test.each([
  ["a wrong checksum", both, (response) => response.end("other bytes"), /its SHA-512 is/],
  ["a 404", both, (response) => response.writeHead(404).end(), /answered 404/],
  [
    "a broken download",
    both,
    (response) => response.write("x", () => response.destroy()),
    /closed/,
  ],
  ["a binary that does not run", { ...both, "kube-apiserver": "echo no; exit 1" }, whole, /:\nno/],
])("%s installs nothing, and the error has its cause and instructions", async (...row) => {
  const [, scripts, answer, cause] = row;
  const served = Object.assign(await serveArchive(scripts), { answer });
  const { ensure, cached } = machine();
  const failure = ensure(envtestInstaller(served));
  await expect(failure).rejects.toThrow(cause);
  await expect(failure).rejects.toThrow("KUBEBUILDER_ASSETS");
  expect(cached()).toEqual(["bin"]);
});

test("an install that is killed half way leaves nothing, and the next one finishes", async () => {
  const served = await serveArchive();
  served.answer = (response, bytes) => response.write(bytes.subarray(0, 50_000));
  const { env, ensure, cached } = machine();
  const installing = await runTypeScript(
    `import { ensureBinaries } from "./lab/install/ensure-binaries";
     import { envtestInstaller } from "./lab/install/envtest";
     const installers = [envtestInstaller(${JSON.stringify(served)})];
     await ensureBinaries({ env: ${JSON.stringify(env)}, installers, progress: console.log });`,
  );
  await expect.poll(cached).toContainEqual(expect.stringContaining("envtest.tar.gz"));
  installing.kill("SIGKILL");
  await expect.poll(cached).toEqual(["bin"]);

  served.answer = whole;
  await ensure(envtestInstaller(served));
  expect(cached()).toEqual(installed);
});

test("conda is asked for only what is missing, from conda-forge alone, and its failure is not the end", async () => {
  const asked = join(scratchForTest(), "asked");
  const PATH = programs({ etcd: "", mamba: `echo "$@" > "${asked}"; exit 1` });
  const { env, ensure, cached } = machine({ PATH });
  await ensure(...condaInstallers(env), envtestInstaller(await serveArchive()));
  expect(readFileSync(asked, "utf8")).toMatch(
    /--override-channels --channel conda-forge kubernetes-server=[\d.]+\n$/,
  );
  expect(cached()).toEqual(["bin", "bin/kube-apiserver"]);
});

test("without conda the controllers cannot be had, which is said and is no error", async () => {
  const said = [];
  const options = { env: machine().env, progress: (message) => said.push(message) };
  expect(await ensureControllers(options)).toBe(false);
  expect(said.join()).toMatch(/kube-controller-manager and kube-scheduler could not.*micromamba/s);
});
