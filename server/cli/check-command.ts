import { loadConfig } from "../config/load-config";
import { CredentialStore } from "../kubernetes/credentials/credential-store";
import { messageOf } from "../message-of";

export async function checkCommand(file: string): Promise<void> {
  const { etcd, upstreams, clusters } = await loadConfig({ config: file });

  // Only a warning: `serve` starts without a kubeconfig too, and picks it up when it appears.
  for (const cluster of clusters.filter(({ inCluster }) => !inCluster)) {
    await new CredentialStore(cluster).load().catch((error: unknown) => {
      console.error(`warning: cluster ${cluster.name}: ${messageOf(error)}`);
    });
  }
  const sources = [
    counted(etcd, "etcd source"),
    counted(upstreams, "upstream"),
    counted(clusters, "cluster"),
  ];
  console.log(`${file} is valid: ${sources.join(", ")}`);
}

function counted({ length }: unknown[], noun: string): string {
  return `${length} ${noun}${length === 1 ? "" : "s"}`;
}
