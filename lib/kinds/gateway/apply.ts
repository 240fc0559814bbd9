import type { EventOf } from "@/lib/core/events";
import type { Gateway } from "./gateway";
import { nodeKey } from "@/lib/model/model";
import type { Draft } from "@/lib/model/draft";

export function applyGatewayEvent(
  draft: Draft,
  event: EventOf<"gateway.status" | "gateway.verdicts" | "gateway.removed">,
): void {
  switch (event.type) {
    case "gateway.status": {
      const { gateway: id, source, url, to: status, error, at } = event;
      const before = draft.gateways.get(id);
      const since = before?.status === status ? before.since : at;
      draft.gateways.set(id, { id, source, url, status, since, error, verdicts: {} });
      break;
    }
    case "gateway.verdicts":
      draft.gateways.update(event.gateway, (gateway) => ({ verdicts: changed(gateway, event) }));
      break;
    case "gateway.removed":
      draft.gateways.delete(event.gateway);
      break;
  }
}

function changed(
  { verdicts }: Gateway,
  { changes, gone, at }: EventOf<"gateway.verdicts">,
): Gateway["verdicts"] {
  const next = new Map(Object.entries(verdicts));
  for (const key of gone) next.delete(key);
  for (const { to: status, counters, ...node } of changes) {
    const before = next.get(nodeKey(node));
    next.set(nodeKey(node), {
      status,
      counters,
      since: before?.status === status ? before.since : at,
    });
  }
  return Object.fromEntries(next);
}
