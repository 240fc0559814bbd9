import { judge, type Health } from "@/lib/core/health";
import { problemTones } from "@/lib/core/problems";
import { kindOf, tableNames, type State } from "@/lib/core/state";
import { nodeKey, type UpstreamNode } from "@/lib/kinds/node/node";
import { runKind } from "@/lib/kinds/run/kind";
import { oneOf, type Gauge, type Sample } from "@/lib/model/kind";
import type { Steps } from "@/server/util/steps";

const ROWS_AT_A_TIME = 500;

const healthGauges: Gauge<Health>[] = [
  {
    name: "health",
    help: "1 for the tone of the worst problem, or for ok when there is none.",
    read: ({ tone }) => oneOf("tone", [...problemTones, "ok"], tone),
  },
  {
    name: "problem",
    help: "1 for each problem. One that is explained follows from another.",
    read: ({ problems }) =>
      problems.map(({ kind, subject, tone, explainedBy }): Sample => [
        { kind, subject, tone, explained: String(explainedBy !== undefined) },
        1,
      ]),
  },
  {
    name: "unchecked",
    help: "How many entries the list of what is not being checked has.",
    read: ({ unchecked }) => [[{}, unchecked.length]],
  },
];

/**
 * Each kind's gauges and the verdict, as text. prom-client would write them all in one go, and at
 * 10,000 nodes each scrape would make probes late. `latencies` are in seconds, by node.
 */
export function* stateMetrics(state: State, latencies: ReadonlyMap<string, number>): Steps<string> {
  const latency: Gauge<UpstreamNode> = {
    name: "node_probe_duration_seconds",
    help: "How long a node's last probe took. Absent if it had no answer, or is stale.",
    read(node) {
      const { upstream, address, stale, status } = node;
      const seconds = stale || status === "unchecked" ? undefined : latencies.get(nodeKey(node));
      return seconds === undefined ? [] : [[{ upstream, address }, seconds]];
    },
  };
  let text = yield* write(healthGauges, [(yield* judge(state)).health]);
  text += yield* write(runKind.gauges, [state.run]);
  for (const table of tableNames) {
    text += yield* write(kindOf(table).gauges, [...state[table].values()]);
  }
  return text + (yield* write([latency], [...state.nodes.values()]));
}

function* write<Row>(gauges: readonly Gauge<Row>[], rows: readonly Row[]): Steps<string> {
  let text = "";
  const lines: string[] = [];
  for (const { name: short, help, read } of gauges) {
    const name = `watchglass_${short}`;
    lines.push(`# HELP ${name} ${help}`, `# TYPE ${name} gauge`);
    for (const row of rows) {
      for (const [labels, value] of read(row)) {
        if (lines.push(`${name}${labelSet(labels)} ${value}`) < ROWS_AT_A_TIME) continue;
        text += `${lines.splice(0).join("\n")}\n`;
        yield;
      }
    }
    lines.push("");
  }
  return text + lines.map((line) => `${line}\n`).join("");
}

/** The text format knows only these three escapes. */
function labelSet(labels: Record<string, string>): string {
  const pairs = Object.entries(labels).map(
    ([name, value]) => `${name}="${value.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`,
  );
  return pairs.length > 0 ? `{${pairs.join(",")}}` : "";
}
