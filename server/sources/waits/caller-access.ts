import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { defaultKubeconfig } from "@/server/config/cluster-schema";
import type { ClusterAccess } from "@/server/config/config";
import { resolvePath } from "@/server/config/paths";
import {
  readKubeconfig,
  selectContext,
  SERVICE_ACCOUNT_DIR,
} from "../kubernetes/credentials/kubeconfig";

/** The cluster and the namespace that kubectl would use, with these flags in this environment. */
export async function callerAccess(
  flags: { kubeconfig?: string; context?: string },
  env: NodeJS.ProcessEnv,
  serviceAccountDir = SERVICE_ACCOUNT_DIR,
): Promise<{ access: ClusterAccess; namespace: string }> {
  const cwd = { dir: process.cwd(), env };
  const given = flags.kubeconfig?.split(delimiter).map((file) => resolvePath(file, cwd));
  const kubeconfig = given ?? defaultKubeconfig(cwd);

  const isUnasked = !given && flags.context === undefined && !kubeconfig.some(existsSync);
  if (isUnasked && env.KUBERNETES_SERVICE_HOST) {
    const own = await readFile(join(serviceAccountDir, "namespace"), "utf8").catch(() => "");
    return { access: { inCluster: true }, namespace: own.trim() || "default" };
  }

  const merged = await readKubeconfig(kubeconfig);
  const { name: context, namespace = "default" } = selectContext(merged, flags.context);
  return { access: { kubeconfig, context }, namespace };
}
