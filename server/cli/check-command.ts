import { plural } from "@/lib/util/format";
import type { Config } from "../config/config";
import { loadConfig } from "./load-config";
import { CredentialStore } from "../sources/kubernetes/credentials/credential-store";
import { messageOf } from "../util/errors";
import type { Outcome } from "./connect/outcome";

export interface CheckFlags {
  config: string;
  connect?: true;
}

export async function checkCommand({ config: file, connect }: CheckFlags): Promise<void> {
  const config = await loadConfig({ config: file });
  if (!connect) await warnOfKubeconfigs(config);
  const sources = [
    plural(config.etcd.length, "etcd source"),
    ...(config.apisixFiles.length > 0 ? [plural(config.apisixFiles.length, "APISIX file")] : []),
    plural(config.upstreams.length, "upstream"),
    plural(config.clusters.length, "cluster"),
    ...(config.alerts ? [plural(config.alerts.receivers.length, "alert receiver")] : []),
  ];
  console.log(`${file} is valid: ${sources.join(", ")}`);
  if (connect) await connectTo(config);
}

/** Only a warning: `serve` starts without a kubeconfig too, and picks it up when it appears. */
async function warnOfKubeconfigs({ clusters }: Config): Promise<void> {
  for (const cluster of clusters.filter(({ inCluster }) => !inCluster)) {
    await new CredentialStore(cluster).load().catch((error: unknown) => {
      console.error(`warning: cluster ${cluster.name}: ${messageOf(error)}`);
    });
  }
}

async function connectTo(config: Config): Promise<void> {
  const { trySources } = await import("./connect/try-sources");
  const outcomes = await trySources(config, new AbortController().signal);
  for (const outcome of outcomes) console.log(formatOutcome(outcome));
  const failed = outcomes.filter(({ fault, optional }) => fault && !optional).length;
  if (failed > 0) throw new Error(`${failed} of ${plural(outcomes.length, "check")} failed`);
}

/** A server's words may hold control characters, which a terminal would obey. */
function formatOutcome({ subject, fault, optional, detail, advice }: Outcome): string {
  const verdict = optional ? "warn" : "FAIL";
  const line = fault
    ? `${verdict}  ${subject}: ${fault}: ${detail}`
    : `ok    ${subject}: ${detail}`;
  const lines = advice ? [line, `      ${advice}`] : [line];
  return lines.map((text) => text.replace(/\p{Cc}+/gu, " ")).join("\n");
}
