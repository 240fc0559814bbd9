import { outcomeOfStatus, type Outcome } from "@/lib/kinds/node/checker";
import type { CheckSpec } from "@/lib/model/model";
import type { ProbeResult } from "./dialer";

/** The counter that a result feeds, and the result in words. */
export function judge(result: ProbeResult, check: CheckSpec): { outcome: Outcome; reason: string } {
  switch (result.kind) {
    case "connected":
      return { outcome: "success", reason: "accepting connections" };
    case "status": {
      const outcome = outcomeOfStatus(result.status, check);
      const warning = outcome === "ignored" ? " (in neither status list)" : "";
      return { outcome, reason: `HTTP ${result.status}${warning}` };
    }
    case "http":
    case "tcp":
    case "timeout":
      return { outcome: result.kind, reason: result.reason };
  }
}
