import { delimiter } from "node:path";
import { expect, test } from "vitest";
import { kubeconfigDir } from "@/test/kubeconfig-dir";
import { callerAccess } from "./caller-access";

const inPod = { KUBERNETES_SERVICE_HOST: "127.0.0.1" };

function twoFiles() {
  const { dir, write, kubeconfig } = kubeconfigDir();
  const first = kubeconfig({ server: "https://127.0.0.1:1" });
  const contexts = [{ name: "shop", context: { cluster: "main", namespace: "till" } }];
  const KUBECONFIG = [first, write("second", { contexts })].join(delimiter);
  return { first, env: { HOME: dir, KUBECONFIG, ...inPod } };
}

test("the namespace is the context's, from whichever file of KUBECONFIG, and else default", async () => {
  const { env } = twoFiles();
  expect(await callerAccess({ context: "shop" }, env)).toMatchObject({ namespace: "till" });
  expect(await callerAccess({}, env)).toMatchObject({
    access: { context: "main" },
    namespace: "default",
  });
});

test("--kubeconfig hides KUBECONFIG", async () => {
  const { first, env } = twoFiles();
  await expect(callerAccess({ kubeconfig: first, context: "shop" }, env)).rejects.toThrow(
    'the kubeconfig has no context "shop"',
  );
});

test("a pod with no kubeconfig uses its service account, unless a kubeconfig was asked for", async () => {
  const { dir, write } = kubeconfigDir();
  write("namespace", "jobs\n");
  const env = { HOME: dir, ...inPod };
  expect(await callerAccess({}, env, dir)).toEqual({
    access: { inCluster: true },
    namespace: "jobs",
  });
  await expect(callerAccess({ kubeconfig: "~/typo" }, env, dir)).rejects.toThrow("no kubeconfig");
});
