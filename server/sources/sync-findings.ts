import type { FindingSpec } from "@/lib/kinds/finding/finding";
import type { Reporter } from "../recorder/reporter";

/** Emits what it takes for the findings `before` to become those `after`. */
export function syncFindings(
  reporter: Reporter,
  before: readonly FindingSpec[],
  after: readonly FindingSpec[],
): void {
  const standing = new Map(before.map(({ id, message }) => [id, message]));
  for (const finding of after) {
    if (standing.get(finding.id) !== finding.message) {
      reporter.emit({ type: "finding.raised", ...finding, again: standing.has(finding.id) });
    }
    standing.delete(finding.id);
  }
  for (const { id, kind, source, object, key, address } of before) {
    if (!standing.has(id)) continue;
    reporter.emit({ type: "finding.cleared", id, was: { kind, source, object, key, address } });
  }
}
