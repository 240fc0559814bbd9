import { isDeepStrictEqual } from "node:util";
import { isUsed, type Verdict } from "@/lib/kinds/gateway/gateway";
import { getsTraffic } from "@/lib/kinds/node/checker";
import type { UpstreamChecker } from "@/server/probing/upstream-checker";
import { HOLD_MS } from "./worker-views";

/** How long a gateway may be silent about a dead node, unless we see it down too, and still "forget". */
const MEMORY_MS = 60_000;
/** Workers that disagree for longer than this did not merely resync one after another. */
const LONGEST_RESYNC_MS = 60_000;
/** How much later than a gateway we may hear of an edit, and how long workers take to agree. */
const LAG_MS = 2000;

export type Result = ReturnType<UpstreamChecker["resultOf"]>;

/** What it takes to tell that one gateway forgot one dead node. */
export interface Memory {
  /** When it first and last had the node down, unless it has used the node since. */
  down?: { since: number; at: number };
  /** How the node is probed, and whether that has changed while it was down. */
  settings?: unknown[];
  isEdited?: boolean;
  /** A return to use that no counters explain, until it is known whether that was forgetting. */
  revival?: { down: { since: number; at: number }; at: number };
  /** What shows it: its own blank counters, or our failed probes. */
  forgot?: { at: number; evidence: "counters" | "probes" };
}

export function noteForgetting(
  memory: Memory,
  verdict: Verdict | undefined,
  ours: Result,
  settings: unknown[],
  now: number,
): void {
  noteEdit(memory, settings, now);
  const { down } = memory;
  if (verdict?.status === "unhealthy" || verdict?.status === "mostly_unhealthy") {
    memory.down = { since: down?.since ?? now, at: now };
  } else if (down && verdict && isUsed(verdict)) {
    const { status, counters } = verdict;
    const isStillDead = ours && !getsTraffic(ours.status);
    // A real recovery leaves `success` at its threshold.
    const isBlank = status === "healthy" && counters && Object.values(counters).every((n) => !n);
    if (!counters || (memory.isEdited && counters.success === 0)) {
      if (failedSince(ours, down.at)) memory.revival ??= { down, at: now };
    } else if (isBlank && (now - down.at <= MEMORY_MS || isStillDead)) {
      memory.forgot = { at: now, evidence: "counters" };
    } else if (counters.success === 0 && failedSince(ours, down.at)) {
      // A checker that was reset, and whose first probe failed before our poll.
      memory.forgot = { at: now, evidence: "probes" };
    }
    memory.down = undefined;
    memory.isEdited = false;
  }
  settleRevival(memory, verdict, ours, now);
}

/** Editing a check resets its checker. That does harm only if the node fails the new check too. */
function noteEdit(memory: Memory, settings: unknown[], now: number): void {
  const { settings: before = settings, down, forgot } = memory;
  memory.settings = settings;
  if (settings.every((each, index) => isDeepStrictEqual(each, before[index]))) return;
  memory.isEdited = down !== undefined;
  if (forgot && now - forgot.at <= LAG_MS) memory.forgot = undefined;
}

/**
 * Without counters, a return to use may also be a recovery that the gateway saw first, which our
 * next probe shows, or another worker's answer, which shows as `mixed` within the hold. Workers that
 * forget one after another are `mixed` too, but they had agreed before, and soon do again.
 */
function settleRevival(memory: Memory, verdict: Verdict | undefined, ours: Result, now: number) {
  if (!memory.revival) return;
  const { down, at } = memory.revival;
  if (!ours || !failedSince(ours, down.at)) {
    memory.revival = undefined;
  } else if (verdict?.status === "mixed") {
    if (at - down.since <= LAG_MS || now - at > LONGEST_RESYNC_MS) memory.revival = undefined;
  } else if (ours.at > at && now - at > HOLD_MS) {
    memory.revival = undefined;
    memory.forgot = { at: now, evidence: "probes" };
  }
}

function failedSince(ours: Result, time: number): boolean {
  return ours?.failing !== undefined && ours.failing.since <= time;
}
