import { mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";

/** A folder for one test's configs, kubeconfigs and credentials. */
export function kubeconfigDir() {
  const dir = mkdtempSync(join(tmpdir(), "watchglass-test-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));

  /** Replaces the file in one step, and gives its path. An object is written as YAML. */
  function write(name, content, mode = 0o600) {
    const path = join(dir, name);
    const isText = typeof content === "string" || Buffer.isBuffer(content);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(`${path}.new`, isText ? content : stringify(content), { mode });
    renameSync(`${path}.new`, path);
    return path;
  }

  /** A kubeconfig with one context, `main`. */
  const kubeconfig = (cluster, user = {}, name = "kubeconfig") =>
    write(name, {
      clusters: [{ name: "main", cluster }],
      users: [{ name: "main", user }],
      contexts: [{ name: "main", context: { cluster: "main", user: "main" } }],
      "current-context": "main",
    });

  return { dir, write, kubeconfig };
}
