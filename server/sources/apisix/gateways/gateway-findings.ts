import type { FindingSpec } from "@/lib/kinds/finding/finding";
import { nodeKey } from "@/lib/kinds/node/node";
import { formatDuration, formatList } from "@/lib/util/format";
import { groupBy } from "@/lib/util/group-by";
import type { Trouble } from "./gateway-auditor";

/** One finding for each node and kind, however many gateways it is about. */
export function gatewayFindings(
  troubles: Trouble[],
  { name: source, prefix }: { name: string; prefix: string },
): FindingSpec[] {
  const alike = groupBy(troubles, (trouble) => `${trouble.kind}:${nodeKey(trouble)}`);
  return [...alike].map(([id, members]) => {
    const [{ kind, upstream: object, address, explainedMs }] = members;
    const who = `Gateway${members.length > 1 ? "s" : ""} ${formatList(members.map(({ gateway }) => gateway))}`;
    const how = members.every(({ evidence }) => evidence === "counters")
      ? "it went from unhealthy to healthy without one successful check"
      : "it went back into use while every probe from here failed";
    const message =
      kind === "forgotten_state"
        ? `${who} forgot that ${address} was down: ${how}.`
        : `${who} kept sending traffic to ${address}, which is down from here, for longer than the ${formatDuration(explainedMs)} that its check explains.`;
    const key = prefix + object.slice(source.length + 1);
    return { id, kind, source, object, key, address, message };
  });
}
