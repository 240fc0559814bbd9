import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { beforeAll } from "vitest";
import { folder } from "./fetch";

// The lab looks for its programs there first.
beforeAll(() => {
  const { stdout } = spawnSync(join(folder, "etcd"), ["--version"], { encoding: "utf8" });
  if (!/^etcd Version: 3\.5\./.test(stdout)) {
    throw new Error(`etcd 3.5 could not be unpacked from Debian. Put its etcd in ${folder}`);
  }
  const before = process.env.KUBEBUILDER_ASSETS ?? "";
  process.env.KUBEBUILDER_ASSETS = folder;
  return () => void (process.env.KUBEBUILDER_ASSETS = before);
});
