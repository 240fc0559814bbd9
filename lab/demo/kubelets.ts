import { z } from "zod";
import { pause } from "@/server/util/signals";
import type { LabApiServer } from "../api-server";
import type { LabController } from "../controllers";
import { sendCall } from "../kube-call";
import { namespace, podStatus } from "./manifests";

const ROUND_MS = 1000;
const WAITING = `/api/v1/namespaces/${namespace}/pods?fieldSelector=status.phase=Pending,spec.nodeName!=`;
const pods = z.object({ items: z.array(z.object({ metadata: z.object({ name: z.string() }) })) });

export interface DemoController {
  name: string;
  process: LabController;
  /** While false, it is left stopped. */
  isWanted: boolean;
}

/**
 * No kubelet runs, so this does their part until `signal` aborts: it reports each pod that has been
 * scheduled as running, and starts again a controller that has exited on losing its Lease.
 */
export async function playKubelets(
  serving: () => LabApiServer,
  controllers: readonly DemoController[],
  signal: AbortSignal,
): Promise<void> {
  async function round() {
    const { request } = serving();
    const { items } = pods.parse((await request("GET", WAITING, undefined, { signal })).body);
    for (const { metadata } of items) {
      const running = podStatus("running");
      await sendCall(
        { request },
        ({ core }) => core.patchNamespacedPodStatus(metadata.name, namespace, running),
        signal,
      );
    }
    for (const { process, isWanted } of controllers) if (isWanted) await process.start();
  }
  while (!signal.aborted) {
    // The cluster is broken on purpose now and then, and the next round tries again.
    await round().catch(() => undefined);
    await pause(ROUND_MS, signal);
  }
}
