import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { kubeconfigDir } from "@/test/kubeconfig-dir";
import { ConfigFollower } from "./config-follower";

const sources = (...names) =>
  `etcd:\n${names.map((name) => `  - { name: ${name}, endpoints: a }\n`).join("")}`;

/** `calls` holds the sources of each reload, or the problems of each rejection. */
async function following(files, flags = { config: "w.yaml" }, doubtMs = 50) {
  const timing = { pollMs: 5, quietMs: 20, doubtMs };
  const follower = new ConfigFollower(flags, { dir: files.dir, env: {} }, timing);
  const calls = [];
  const server = {
    reload: async ({ etcd, clusters }) =>
      void calls.push([...etcd, ...clusters].map(({ name }) => name).join()),
    rejectConfig: (problems) => void calls.push(problems.join().replace(`${files.dir}/`, "")),
  };
  const stopper = new AbortController();
  const stopped = follower.follow(await follower.load(), server, stopper.signal);
  onTestFinished(() => {
    stopper.abort();
    return stopped;
  });
  return { follower, calls };
}

function withFile(content) {
  const files = kubeconfigDir();
  return { ...files, file: files.write("w.yaml", content) };
}

test("a file is followed when it is written in place, and when it is replaced by a rename", async () => {
  const files = withFile(sources("a"));
  const { calls } = await following(files);
  writeFileSync(files.file, sources("a", "b"));
  await expect.poll(() => calls).toEqual(["a,b"]);
  files.write("w.yaml", sources("b"));
  await expect.poll(() => calls).toEqual(["a,b", "b"]);
});

test("a ConfigMap is followed through each swap of its ..data link", async () => {
  const files = kubeconfigDir();
  function project(version, content) {
    mkdirSync(join(files.dir, version));
    writeFileSync(join(files.dir, version, "w.yaml"), content);
    symlinkSync(version, join(files.dir, "..data_tmp"));
    renameSync(join(files.dir, "..data_tmp"), join(files.dir, "..data"));
  }
  project("..1", sources("a"));
  symlinkSync("..data/w.yaml", join(files.dir, "w.yaml"));
  const { calls } = await following(files);
  project("..2", sources("b"));
  await expect.poll(() => calls).toEqual(["b"]);
  project("..3", sources("c"));
  await expect.poll(() => calls).toEqual(["b", "c"]);
});

test("a file that is missing, empty or half written for a moment changes nothing", async () => {
  const files = withFile(sources("a", "b"));
  const { calls, follower } = await following(files, undefined, 60_000);
  rmSync(files.file);
  for (const part of ["", "etcd:\n  - { na", sources("a"), sources("a", "b", "c")]) {
    // Long enough for each to be read, and acted on if it were trusted.
    await sleep(100);
    writeFileSync(files.file, part);
    if (part === sources("a")) follower.ask();
  }
  await expect.poll(() => calls).toEqual(["a,b,c"]);
});

test.each([
  ["", "w.yaml: is empty. To stop watching everything, write {} in it"],
  ["# a comment\n", "w.yaml: is empty. To stop watching everything, write {} in it"],
  [`${sources("a")}histroy:`, "w.yaml:3: histroy: is not a known key. Did you mean history?"],
  ["server:\n  port: 1", /^w\.yaml:2: server\.port: has changed, and that needs a restart/],
  ["auth: { mode: none }", /^w\.yaml:1: auth: has changed, and that needs a restart/],
  ["history: { dir: x }", /^w\.yaml:1: history\.dir: has changed, and that needs a restart/],
])("%j is rejected, until the file is put back", async (content, problem) => {
  const files = withFile(sources("a"));
  const { calls } = await following(files);
  files.write("w.yaml", content);
  await expect.poll(() => calls[0] ?? "").toMatch(problem);
  files.write("w.yaml", sources("a"));
  await expect.poll(() => calls.slice(1)).toEqual(["a"]);
});

test("{} removes every source", async () => {
  const files = withFile(sources("a"));
  const { calls } = await following(files);
  files.write("w.yaml", "{}");
  await expect.poll(() => calls).toEqual([""]);
});

test("flags still win after a reload, so the file's own port may change", async () => {
  const files = withFile(sources("a"));
  const { calls } = await following(files, { config: "w.yaml", port: "0" });
  files.write("w.yaml", `server: { port: 1 }\n${sources("a", "b")}`);
  await expect.poll(() => calls).toEqual(["a,b"]);
});

test("it reloads when asked, even with no file", async () => {
  const { calls, follower } = await following(kubeconfigDir(), { etcd: "a" });
  follower.ask();
  await expect.poll(() => calls).toEqual(["etcd"]);
});

test("a context that is added to the file of --kubeconfig becomes a cluster", async () => {
  const files = kubeconfigDir();
  files.write("k", { contexts: [{ name: "dev" }] });
  const { calls } = await following(files, { kubeconfig: "k" });
  files.write("k", { contexts: [{ name: "dev" }, { name: "qa" }] });
  await expect.poll(() => calls).toEqual(["dev,qa"]);
});
