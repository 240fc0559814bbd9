import type { CheckSpec } from "@/lib/kinds/node/node";
import type { ActiveCheck, ApisixUpstream } from "../config/upstream-schema";
import type { Definition } from "./plan-upstream";
import type { Memory } from "./upstream-checker";

/**
 * The definition that an earlier run's record stands for, while its source cannot be read. Nothing,
 * if the check needs what is never recorded: a probe without its headers could fail a healthy node.
 */
export function recallUpstream({ upstream: recalled, nodes }: Memory): Definition | undefined {
  const { id, name, labels, watch, routes, discovery, check, defaultCheck } = recalled;
  const request = recalled.request ?? (defaultCheck || check?.type === "tcp" ? {} : undefined);
  if (!check || !request) return undefined;

  const { pass_host, upstream_host, ...rest } = request;
  const weights = [...nodes.values()].map(({ address, weight }) => [address, weight] as const);
  const upstream: ApisixUpstream = {
    ...{ name, labels, pass_host, upstream_host },
    ...(discovery
      ? { discovery_type: discovery.type, service_name: discovery.service }
      : { nodes: Object.fromEntries(weights) }),
    // A `defaultCheck` is in our own config, whole.
    checks: defaultCheck ? undefined : { active: { ...activeOf(check), ...rest } },
  };
  return { id, watch, routes, upstream };
}

function activeOf({ type, path, port, thresholds, ...check }: CheckSpec): ActiveCheck {
  return {
    ...{ type, port, http_path: path, timeout: check.timeoutMs / 1000 },
    healthy: {
      interval: check.healthyIntervalMs / 1000,
      http_statuses: check.healthyStatuses,
      successes: thresholds.success,
    },
    unhealthy: {
      interval: check.unhealthyIntervalMs / 1000,
      http_statuses: check.unhealthyStatuses,
      http_failures: thresholds.http,
      tcp_failures: thresholds.tcp,
      timeouts: thresholds.timeout,
    },
  };
}
