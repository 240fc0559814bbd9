import { healthFindings, isHealthFinding } from "@/lib/kinds/finding/health-findings";
import { every } from "../util/signals";
import type { SourceContext } from "./context";
import { syncFindings } from "./sync-findings";

const REVIEW_MS = 500;

/** Keeps the findings that follow from our own probes equal to the state, until the signal aborts. */
export function raiseHealthFindings(
  context: Pick<SourceContext, "state" | "reporter" | "prober" | "signal">,
): void {
  const { reporter, prober, signal } = context;
  let reviewed: unknown[] = [];
  every(REVIEW_MS, signal, () => {
    const state = context.state();
    const inputs = [state.upstreams, state.nodes, state.findings, prober.maxRate];
    if (inputs.every((input, index) => input === reviewed[index])) return;
    reviewed = inputs;
    const standing = [...state.findings.values()].filter(isHealthFinding);
    syncFindings(reporter, standing, healthFindings(state, prober.maxRate));
  });
}
