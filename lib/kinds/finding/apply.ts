import type { EventOf } from "@/lib/core/events";
import type { Draft } from "@/lib/model/draft";

export function findingRaised(draft: Draft, event: EventOf<"finding.raised">): void {
  const { seq, at, type, again, ...finding } = event;
  draft.findings.set(finding.id, {
    ...finding,
    since: draft.findings.get(finding.id)?.since ?? at,
  });
}
