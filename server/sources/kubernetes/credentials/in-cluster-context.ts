import { isIPv6 } from "node:net";
import { clusterEntry, userEntry } from "./kubeconfig-schema";
import type { Context } from "./read-kubeconfig";
import { unusable } from "./unusable";

export const SERVICE_ACCOUNT_DIR = "/var/run/secrets/kubernetes.io/serviceaccount";

/** The pod's own service account, as the kubeconfig that would mean the same. */
export function inClusterContext(env: NodeJS.ProcessEnv, dir: string): Context {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  if (!host || !port) {
    throw unusable(
      "inCluster is set outside a pod: KUBERNETES_SERVICE_HOST or KUBERNETES_SERVICE_PORT is missing",
    );
  }
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  return {
    name: "in-cluster",
    cluster: { ...clusterEntry.parse({ server, "certificate-authority": "ca.crt" }), dir },
    user: { ...userEntry.parse({ tokenFile: "token" }), dir },
  };
}
