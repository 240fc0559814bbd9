import type { IncomingMessage } from "node:http";
import { card, type Card } from "@/lib/protocol/cards/card";
import { callerOf } from "../access/caller";
import { parseInput } from "../http-error";

/** The card that a request is limited to: its embed token's, or else the one that it asks for. */
export function cardOf(request: IncomingMessage): Card | undefined {
  const granted = callerOf(request).card;
  if (granted) return granted;
  const query = new URLSearchParams(request.url?.replace(/^[^?]*/, ""));
  const view = query.get("card");
  return view === null ? undefined : parseInput(card, { view, q: query.get("q") ?? "" });
}
