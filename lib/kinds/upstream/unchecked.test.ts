import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { healthOf } from "@/lib/core/health";
import { startStore } from "@/test/start-store";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const nodes = { "127.0.0.1:1980": 1, "127.0.0.2:1980": 1 };
const active = { healthy: {}, unhealthy: {} };
const checked = { nodes, checks: { active } };
const service = { service_name: "pay", discovery_type: "dns" };

test.each([
  [
    "no check",
    { nodes: { ...nodes, "not a host": 1 } },
    {},
    /No active check.* Add checks\.active/,
  ],
  ["passive checks", { nodes, checks: { passive: {} } }, {}, /Only passive.* Add checks\.active/],
  ["probes off", checked, { probe: false }, /turned off.* Remove probe: false/],
  [
    "a refused method",
    { nodes, checks: { active: { http_method: "DELETE" } } },
    {},
    /probes\.methods/,
  ],
  [
    "one denied address",
    checked,
    { deny: ["127.0.0.2/32"] },
    /^Node 127\.0\.0\.2:1980 .*probes\.deny/,
  ],
  ["discovery and no gateway", service, {}, /discovery.* Add each gateway's Control API/],
  ["discovery and no check", service, { hasGateways: true }, /discovery.* Add checks\.active/],
  [
    "discovery and no request",
    { ...service, checks: { active } },
    { hasGateways: true },
    /Send .* a request/,
  ],
])(
  "an upstream with %s is listed with that cause and its fix",
  async (_, upstream, settings, words) => {
    const { probe = true, hasGateways = false, deny = [] } = settings;
    const { prober, reporter, limit } = startStore({
      "routes/1": { uri: "/", upstream },
    });
    prober.configureOwner("etcd/gw", { probe, hasGateways });
    limit({ deny });
    await vi.advanceTimersByTimeAsync(2000);
    const { unchecked } = healthOf(reporter.state());
    expect(unchecked.map(({ what, why, fix }) => `${what} ${why} ${fix}`)).toEqual([
      expect.stringMatching(words),
    ]);
  },
);
