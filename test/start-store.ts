import { vi } from "vitest";
import { ApisixStore } from "@/server/sources/apisix/apisix-store";
import { ownerOf } from "@/server/probing/prober";
import { startProber } from "./probe-harness";

const refused = { kind: "tcp", reason: "connection refused", unreached: true };

export function item(path, value, identity = "1") {
  const bytes = Buffer.from(typeof value === "string" ? value : JSON.stringify(value));
  const fingerprint = bytes.toString("base64");
  return { key: `/apisix/${path}`, revision: "1", identity, fingerprint, value: bytes };
}

/** A store with these values by path, whose nodes answer only on port 1980. Nothing is dialled. */
export function startStore(values, { name = "gw", probing = true, lookup, labelsFrom } = {}) {
  const probe = vi.fn(async ({ port }) =>
    port === 1980 ? { kind: "status", status: 200 } : refused,
  );
  const harness = startProber({ probe, lookup });
  const { prober, reporter } = harness;
  prober.configureOwner(ownerOf(name), { probe: probing, hasGateways: false, labelsFrom });
  const store = new ApisixStore({ name, prefix: "/apisix/", prober, reporter });
  const list = (all) =>
    store.replace(Object.entries(all).map(([path, value]) => item(path, value)));
  const upstreams = () => reporter.state().upstreams;
  list(values);
  return {
    ...harness,
    store,
    probe,
    list,
    put: (path, value) => store.update([{ kind: "put", item: item(path, value) }]),
    remove: (path) => store.update([{ kind: "delete", key: `/apisix/${path}`, revision: "2" }]),
    findings: () =>
      [...reporter.state().findings.values()].map(({ key, message }) => `${key}: ${message}`),
    ids: () => [...upstreams().keys()],
    upstream: (path) => upstreams().get(`gw/${path}`),
    /** The upstreams that any route depends on. */
    used: () =>
      [...upstreams().values()]
        .filter(({ routes }) => routes.length > 0)
        .map(({ id }) => id.slice(3))
        .sort(),
  };
}
