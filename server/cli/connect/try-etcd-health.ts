import { formatList } from "@/lib/util/format";
import type { EtcdConfig } from "@/server/config/config";
import type { Answer } from "@/server/sources/etcd/health/answer";
import { askMetrics } from "@/server/sources/etcd/health/ask-metrics";
import { EtcdAsker } from "@/server/sources/etcd/health/etcd-asker";
import { Roster } from "@/server/sources/etcd/health/roster";
import { scoped } from "@/server/util/signals";
import { attempt, type Outcome, type Result } from "./outcome";

const FAULTS = { failed: "unreachable", refused: "credentials", untrusted: "TLS" } as const;

/** A line for each metrics URL, and one for each part of an etcd's health that would go unchecked. */
export async function tryEtcdHealth(config: EtcdConfig, signal: AbortSignal): Promise<Outcome[]> {
  const { name, metrics = [], tls } = config;
  const [answers, ...outcomes] = await Promise.all([
    scoped(signal, (scope) => new EtcdAsker(config, scope.signal).ask()),
    ...metrics.map((url) =>
      attempt(`etcd ${name} at ${url}`, signal, async (signal) =>
        ofMetrics(await askMetrics(url, tls, signal)),
      ),
    ),
  ]);
  return [
    ...outcomes,
    ...unchecked(answers).map((result) => ({ subject: `etcd ${name}`, ...result })),
  ];
}

function ofMetrics(answer: Answer): Result {
  if (!answer.report) return { fault: FAULTS[answer.is], detail: answer.error };
  return { detail: `read the metrics and health of member ${answer.report.id}` };
}

/** An endpoint that cannot be reached has failed a line of its own. */
function unchecked(answers: readonly Answer[]): Result[] {
  const reports = answers.flatMap(({ report }) => report ?? []);
  if (reports.length === 0) {
    const refusal = answers.find(({ is }) => is === "refused");
    if (!refusal || refusal.report) return [];
    const detail = `its quorum, alarms and size are not checked: ${refusal.error}`;
    return [
      { detail, advice: "add its metrics URLs under metrics, or give its user the root role" },
    ];
  }
  const { seats, voters } = new Roster().seat(answers);
  const unasked = seats.filter(({ answer }) => !answer).map(({ name }) => name);
  const listThem = "list each member's own address under endpoints, or metrics";
  return [
    voters === undefined && { detail: "its members are not checked", advice: listThem },
    unasked.length > 0 && {
      detail: `members that are not checked: ${formatList(unasked)}`,
      advice: listThem,
    },
    reports.every(({ quota }) => quota === undefined) && {
      detail: "its quota is not checked, since /metrics could not be read",
      advice: "add its --listen-metrics-urls under metrics",
    },
  ].filter((result) => result !== false);
}
