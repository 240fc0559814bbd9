import { isDeepStrictEqual } from "node:util";
import { gatewaysOf } from "@/lib/kinds/gateway/assess";
import type { ApisixSource } from "@/server/config/config";
import { ownerOf } from "@/server/probing/prober";
import { every } from "@/server/util/signals";
import type { SourceContext } from "../context";
import type { ApisixStore } from "./apisix-store";

const TICK_MS = 250;
/** How long a source that has not failed may take over its first list, before its nodes are probed anyway. */
const FIRST_LIST_MS = 3000;

/**
 * Tells the prober and the store what they need to know of a source beyond its values: its settings,
 * its gateways' versions, and that it cannot be read. Call it before the watch on `target` starts.
 */
export function followSource(
  { name, probe, defaultCheck, gateways, labelsFrom, site }: ApisixSource,
  target: string,
  store: ApisixStore,
  { prober, state, signal }: Pick<SourceContext, "prober" | "state" | "signal">,
): void {
  const owner = ownerOf(name);
  const settings = { probe, defaultCheck, labelsFrom, site, hasGateways: gateways.length > 0 };
  const recallAt = performance.now() + FIRST_LIST_MS;
  let mayRecall = state().watches.get(name)?.target === target;
  let versions: string[] | undefined;

  function takeVersions(told: { version?: string }[]): void {
    const known = [...new Set([...gateways, ...told].flatMap(({ version }) => version ?? []))];
    if (isDeepStrictEqual(known, versions)) return;
    versions = known;
    prober.configureOwner(owner, { ...settings, versions });
    store.setVersions(versions);
  }

  takeVersions([]);
  every(TICK_MS, signal, () => {
    if (gateways.length > 0) takeVersions(gatewaysOf(state().gateways, name));
    if (!mayRecall) return;
    const { status, error } = state().watches.get(name) ?? {};
    if (status !== "live" && error === undefined && performance.now() < recallAt) return;
    mayRecall = false;
    if (status !== "live") prober.recall(owner);
  });
}
