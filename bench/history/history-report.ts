import { isoTime } from "@/lib/model/fields";
import type { Report } from "@/lib/timeline/availability";
import { formatNumber } from "@/lib/util/format";
import type { BenchContext } from "../harness/benchmark";
import { percentile } from "../harness/percentile";
import { serveHistory } from "./serve-history";
import { NODES, WEEK_EVENTS } from "./write-week";

const DAYS = 30;
const LIMIT_MS = 2000;
const SAMPLES = 5;

/** A report on a month of the estate that `history-queries` has a week of. */
export async function historyReport(context: BenchContext): Promise<void> {
  const { server, written } = await serveHistory((WEEK_EVENTS * DAYS) / 7, context);
  const { from, to } = written;

  const ms: number[] = [];
  for (let sample = 0; sample < SAMPLES; sample++) {
    const startedAt = performance.now();
    const { subjects } = await server.get<Report>(`report?from=${isoTime(from)}&to=${isoTime(to)}`);
    ms.push(performance.now() - startedAt);
    const isWhole = subjects.every(
      ({ upMs, degradedMs, downMs, unobservedMs }) =>
        upMs + degradedMs + downMs + unobservedMs === to - from,
    );
    if (!isWhole || !subjects.some(({ degradedMs }) => degradedMs > 0)) {
      throw new Error("the report does not tell what was recorded");
    }
  }
  const [median = 0, slowest = 0] = [0.5, 1].map((share) => Math.round(percentile(ms, share)));
  context.report({
    what: `A report on ${formatNumber((to - from) / 86_400_000)} days at ${formatNumber(NODES)} nodes`,
    measured: `median ${median} ms, slowest of ${SAMPLES} ${slowest} ms`,
    target: { text: `under ${LIMIT_MS} ms`, isMet: slowest < LIMIT_MS },
  });
}
