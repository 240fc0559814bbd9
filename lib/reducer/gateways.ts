import type { EventOf } from "../events";
import type { Draft } from "./draft";

export function applyGatewayEvent(
  draft: Draft,
  event: EventOf<"gateway.status" | "gateway.verdicts" | "gateway.removed">,
): void {
  draft.gateways.set(event.gateway, { id: event.gateway });
}
