import fc from "fast-check";
import { expect, test } from "vitest";
import { anyHistory } from "@/test/any-history";
import { digest } from "./events";
import { duringGap, reduce } from "./reduce";
import { emptyState, fromSnapshot, toSnapshot } from "./state";

const seeded = { seed: 1, numRuns: 300 };
const overTheWire = (value) => JSON.parse(JSON.stringify(value));

test("a snapshot, then the rest in digested batches, equals the fold of every event", () => {
  fc.assert(
    fc.property(anyHistory, fc.nat(40), fc.integer({ min: 1, max: 20 }), (events, joined, size) => {
      let browser = fromSnapshot(
        overTheWire(toSnapshot(reduce(emptyState, events.slice(0, joined)))),
      );
      for (let sent = joined; sent < events.length; sent += size) {
        browser = reduce(browser, overTheWire(digest(events.slice(sent, sent + size))));
      }
      expect(toSnapshot(browser)).toEqual(toSnapshot(reduce(emptyState, events)));
    }),
    seeded,
  );
});

test("folding never changes the state that it starts from", () => {
  fc.assert(
    fc.property(anyHistory, anyHistory, (past, more) => {
      const state = reduce(emptyState, past);
      const before = overTheWire(toSnapshot(state));
      reduce(state, more);
      expect(overTheWire(toSnapshot(state))).toEqual(before);
    }),
    seeded,
  );
});

test("inside a gap nothing is live or fresh, whatever came before", () => {
  const gap = {
    from: "2027-01-01T00:00:00.000Z",
    to: "2027-01-02T00:00:00.000Z",
    cause: "restart",
  };
  fc.assert(
    fc.property(anyHistory, (events) => {
      const { watches, nodes, clusters } = toSnapshot(duringGap(reduce(emptyState, events), gap));
      expect(watches.map(({ status }) => status)).not.toContain("live");
      const probed = nodes.filter(({ status }) => status !== "unchecked");
      const counts = clusters.flatMap((cluster) => cluster.nodes ?? []);
      expect([...probed, ...clusters, ...counts].filter(({ stale }) => !stale)).toEqual([]);
    }),
    seeded,
  );
});

test("the nodes are always exactly those that the upstreams list", () => {
  fc.assert(
    fc.property(anyHistory, (events) => {
      const { nodes, upstreams } = toSnapshot(reduce(emptyState, events));
      expect(nodes.map(({ upstream, address }) => [upstream, address]).sort()).toEqual(
        upstreams.flatMap(({ id, addresses }) => addresses.map((address) => [id, address])).sort(),
      );
    }),
    seeded,
  );
});
