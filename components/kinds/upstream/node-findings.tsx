import { usePart } from "@/components/data/stream/use-stream";
import { Notice } from "@/components/ui/notice";
import { Time } from "@/components/ui/time";
import { readFinding, worstFindingsFirst } from "@/lib/kinds/finding/assess";
import type { Finding } from "@/lib/kinds/finding/finding";
import type { UpstreamNode } from "@/lib/kinds/node/node";
import type { Upstream } from "@/lib/kinds/upstream/upstream";

/** The findings that bear on a node: its own, its upstream's and those of the routes to it. */
export function NodeFindings({ node, upstream }: { node: UpstreamNode; upstream: Upstream }) {
  const objects = new Set([upstream.id, ...upstream.routes.map((route) => route.id)]);

  function bearsOnNode({ kind, source, object, address = node.address }: Finding): boolean {
    // The node's own reason already says that.
    if (kind === "unlisted_status") return false;
    if (object !== undefined) return objects.has(object) && address === node.address;
    return node.status !== "unchecked" && (source === undefined || source === upstream.watch);
  }

  const findings = worstFindingsFirst([...usePart("findings").values()].filter(bearsOnNode));
  return findings.map(({ id, object = upstream.id, message, since, ...finding }) => (
    <Notice key={id} tone={readFinding(finding).tone}>
      {object !== upstream.id && <span className="font-medium">{object}: </span>}
      {message}{" "}
      <span className="text-muted">
        Found at <Time at={since} />.
      </span>
    </Notice>
  ));
}
