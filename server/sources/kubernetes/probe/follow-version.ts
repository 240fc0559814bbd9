import { z } from "zod";
import type { ClusterConfig } from "@/server/config/config";
import { pause } from "@/server/util/signals";
import type { SourceContext } from "../../context";
import type { KubeApi } from "../api";
import { getJson } from "../responses";

/** A managed control plane is upgraded behind its balancer, with no probe failing. */
const AGAIN_MS = 10 * 60_000;

const versionReply = z.object({ gitVersion: z.string().regex(/^[\w.+-]{1,64}$/) });

/** Asks a ready cluster for its version: at first, whenever it has been away, and now and then. */
export async function followVersion(
  { name, probe }: Pick<ClusterConfig, "name" | "probe">,
  api: KubeApi,
  context: Pick<SourceContext, "state" | "reporter" | "signal">,
): Promise<void> {
  const { reporter, signal } = context;
  const isOver = () => signal.aborted;
  let asked = { at: -Infinity, readySince: "" };
  while (!isOver()) {
    await pause(probe.interval, signal);
    const {
      observed,
      observedSince: readySince = "",
      stale,
      version: was,
    } = context.state().clusters.get(name) ?? {};
    const isDue = readySince !== asked.readySince || performance.now() - asked.at >= AGAIN_MS;
    if (observed !== "ready" || stale || !isDue) continue;
    asked = { at: performance.now(), readySince };
    // The version is no part of its health, so a refusal leaves it as it was last known.
    const version = await getJson(api, "/version", versionReply, {
      signal,
      patienceMs: probe.timeout,
    }).then(
      ({ gitVersion }) => gitVersion,
      () => was,
    );
    if (version === undefined || version === was || isOver()) continue;
    reporter.emit({ type: "cluster.version", cluster: name, version, was });
  }
}
