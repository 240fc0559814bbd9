import fc from "fast-check";
import { expect, test } from "vitest";
import { digest } from "@/lib/core/events";
import { ownerOfRow } from "@/lib/core/ownership";
import { reduce } from "@/lib/core/reduce";
import { emptyState, tableNames, toSnapshot } from "@/lib/core/state";
import { assessCluster } from "@/lib/kinds/cluster/assess";
import { cardViews } from "@/lib/model/card";
import { anyTangledHistory, PRIVATE } from "@/test/any-history";
import { CardFilter } from "./card-filter";
import { project } from "./project";

const RUNS = { seed: 7, numRuns: 80 };
const anyCard = fc.record({
  view: fc.constantFrom(...cardViews),
  q: fc.constantFrom("", "", "1", "u1", "u1 a:1", "b:1", "w1", "c1"),
});

/** Feeds a history to a card as the server does, and yields after each batch. */
function* feed(history, card, batchSize) {
  let full = emptyState;
  let filter = new CardFilter(card, full);
  let held = filter.snapshot;
  for (let from = 0; from < history.length; from += batchSize) {
    const events = history.slice(from, from + batchSize);
    full = reduce(full, events);
    const batch = filter.pass(digest(events));
    if (batch) {
      expect(batch.after).toBe(held.seq);
      held = reduce(held, batch.events);
    }
    const restated = filter.outdated;
    if (restated) {
      filter = new CardFilter(card, full);
      held = filter.snapshot;
    }
    expect(filter.seq).toBe(held.seq);
    yield { full, held, restated, sent: JSON.stringify([batch, toSnapshot(held)]) };
  }
}

function always(cards, check) {
  const property = fc.property(
    anyTangledHistory,
    cards,
    fc.integer({ min: 1, max: 4 }),
    (...all) => {
      for (const step of feed(...all)) check(step, all[1]);
    },
  );
  fc.assert(property, RUNS);
}

const timeless = (state) => ({ ...toSnapshot(state), seq: 0, at: "" });

test("folding a card's stream gives the projection of the full state, mostly without snapshots", () => {
  const steps = { folded: 0, restated: 0 };
  always(anyCard, ({ full, held, restated }, card) => {
    steps[restated ? "restated" : "folded"] += 1;
    expect(timeless(held)).toEqual(timeless(project(full, card)));
  });
  expect(steps.folded).toBeGreaterThan(3 * steps.restated);
});

test("nothing on a card looks fresher or healthier than it does in the full view", () => {
  const readingOf = ({ clusters, watches, at }, name) => {
    const own = [...watches.values()].filter(({ cluster }) => cluster === name);
    return assessCluster(clusters.get(name), own, Date.parse(at)).reading;
  };
  always(anyCard, ({ full, held }) => {
    for (const [key, node] of held.nodes) expect(node).toEqual(full.nodes.get(key));
    for (const name of held.clusters.keys()) {
      expect(readingOf({ ...held, at: full.at }, name)).toEqual(readingOf(full, name));
    }
    expect(held.run.recordingStopped?.at).toBe(full.run.recordingStopped?.at);
    expect(held.gaps).toHaveLength(full.gaps.length);
  });
});

test("no card is sent an error's own words, a path or a config problem", () => {
  always(anyCard, ({ sent }) => expect(sent).not.toContain(PRIVATE));
});

test("a card is sent no name from outside its filter", () => {
  const outside = {
    "upstreams u1 a:1": /"(u2|[bc]:1|[wc][12])|@b:1/,
    "overview u1": /"(u2|[wc][12])|:u2/,
    "watches w1": /"(w2|[uc][12]"|[abc]:1)/,
    "clusters c1": /"(c2"|u[12]|[abc]:1)/,
  };
  const cards = Object.keys(outside).map((name) => {
    const [view, ...words] = name.split(" ");
    return { view, q: words.join(" ") };
  });
  always(fc.constantFrom(...cards), ({ sent }, { view, q }) => {
    // A run's id and a reason are random text here.
    const named = sent.replace(/"(reason)":"(\\.|[^"])*"|"[\da-f-]{36}"/g, "");
    expect(named).not.toMatch(outside[`${view} ${q}`]);
  });
});

/** The same histories, with owners that come, go and change. */
function withLabels(history, seed) {
  const teams = ["shop", "workshop"];
  const owner = (index) => ({ labels: { team: teams[(seed + index) % 2] } });
  return history
    .flatMap((event, index) => {
      const own = event.type === "upstream.configured" && index % 3 > 0 && owner(index);
      const [sources, clusters] = [{ w1: owner(index), w2: owner(1) }, { c1: owner(index) }];
      const owners = { type: "config.owners", at: event.at, sources, clusters };
      return [{ ...event, ...own }, ...(index % 19 === 1 ? [owners] : [])];
    })
    .map((event, index) => ({ ...event, seq: index + 1 }));
}

test("a card with labels has only rows with exactly those, however the labels change", () => {
  const labels = { team: "shop" };
  const shown = new Set();
  const property = fc.property(anyTangledHistory, anyCard, fc.nat(1), (history, card, seed) => {
    for (const { full, held } of feed(withLabels(history, seed), { ...card, labels }, 1)) {
      expect(timeless(held)).toEqual(timeless(project(full, { ...card, labels })));
      for (const table of tableNames) {
        for (const [key, row] of held[table]) {
          if (row.kind === "probes_slowed" || !full[table].has(key)) continue;
          expect(ownerOfRow(full, table, key).labels).toEqual(labels);
          shown.add(table);
        }
      }
    }
  });
  fc.assert(property, { ...RUNS, numRuns: 40 });
  expect([...shown]).toEqual(expect.arrayContaining(["nodes", "watches", "clusters"]));
});

test("an event of a type that the filter has never heard of is withheld", () => {
  const filter = new CardFilter({ view: "overview", q: "" }, emptyState);
  expect(filter.pass([{ seq: 1, at: emptyState.at, type: "something.new" }])).toBeUndefined();
  expect(filter.outdated).toBe(false);
});
