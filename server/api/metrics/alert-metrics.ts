import { Counter, Gauge, type Registry } from "prom-client";
import type { ReceiverStatus } from "@/lib/alerts/alert";

export type AlertStats = () => {
  firing: Record<string, number>;
  heldBack: Record<string, number>;
  receivers: ReceiverStatus[];
};

export function alertMetrics(registry: Registry, stats: AlertStats): void {
  new Gauge({
    name: "watchglass_alerts_firing",
    help: "Alerts that are firing and not silenced.",
    labelNames: ["kind"],
    registers: [registry],
    collect() {
      for (const [kind, count] of Object.entries(stats().firing)) this.set({ kind }, count);
    },
  });
  new Gauge({
    name: "watchglass_alerts_held_back",
    help: "Firing alerts that no receiver is sent, because each is told of the cause.",
    labelNames: ["kind"],
    registers: [registry],
    collect() {
      for (const [kind, count] of Object.entries(stats().heldBack)) this.set({ kind }, count);
    },
  });
  new Counter({
    name: "watchglass_alert_deliveries_total",
    help: "Attempts to tell a receiver.",
    labelNames: ["receiver", "outcome"],
    registers: [registry],
    collect() {
      this.reset();
      for (const { name: receiver, sent, failed } of stats().receivers) {
        this.inc({ receiver, outcome: "sent" }, sent);
        this.inc({ receiver, outcome: "failed" }, failed);
      }
    },
  });
}
