import type { EtcdConfig } from "@/server/config/config";
import type { Access } from "../etcd-connection";
import { addressOf, type Answer } from "./answer";
import { askMetrics, fetchMetrics } from "./ask-metrics";
import { StatusAsker } from "./ask-status";

/** A quota changes only with a restart, and the page that gives it is large. */
const QUOTA_EVERY_MS = 60_000;

export type Addresses = Access & Pick<EtcdConfig, "endpoints" | "metrics">;

/** Asks every configured address of one etcd at once. */
export class EtcdAsker {
  /** Whether the last round read metrics, which cost a member far more than its status does. */
  readsMetrics = false;
  private readonly askers: StatusAsker[];
  private readonly quotas = new Map<string, number>();
  private quotasRead: { at: number; among: string[] } | undefined;

  constructor(
    private readonly etcd: Addresses,
    private readonly signal: AbortSignal,
  ) {
    this.askers = etcd.endpoints.map((endpoint) => new StatusAsker(endpoint, etcd, signal));
  }

  /** Metrics stand in where there are no endpoints, or where etcd's auth refuses them all. */
  async ask(): Promise<Answer[]> {
    const { metrics = [], tls } = this.etcd;
    const answers = await Promise.all(this.askers.map((asker) => asker.ask()));
    const isRefused = answers.length === 0 || answers.some(({ is }) => is === "refused");
    this.readsMetrics = isRefused && metrics.length > 0 && answers.every(({ report }) => !report);
    if (this.readsMetrics)
      return Promise.all(metrics.map((url) => askMetrics(url, tls, this.signal)));

    await this.readQuotas(answers);
    // Members seldom differ, so one whose own is not known is taken to have the least of the rest.
    const least = this.quotas.size > 0 ? Math.min(...this.quotas.values()) : undefined;
    for (const { report } of answers)
      if (report) report.quota = this.quotas.get(report.id) ?? least;
    return answers;
  }

  /** Again as soon as a member is back, since raising the quota takes a restart. */
  private async readQuotas(answers: readonly Answer[]): Promise<void> {
    const { endpoints, metrics = [], tls } = this.etcd;
    const among = answers.filter(({ report }) => report).map(({ address }) => address);
    const { at = -Infinity, among: before = [] } = this.quotasRead ?? {};
    const now = performance.now();
    const isDue = now - at >= QUOTA_EVERY_MS || among.some((address) => !before.includes(address));
    this.quotasRead = { at: isDue ? now : at, among };
    if (!isDue || among.length === 0) return;

    const urls =
      metrics.length > 0 ? metrics : endpoints.filter((url) => among.includes(addressOf(url)));
    const read = await Promise.allSettled(urls.map((url) => fetchMetrics(url, tls, this.signal)));
    for (const each of read) {
      if (each.status === "rejected" || each.value.quota === undefined) continue;
      this.quotas.set(each.value.id, each.value.quota);
    }
  }
}
