import { expect, test } from "vitest";
import { at } from "@/test/soak-history";
import { checkBrowser } from "./check-browser";

const server = {
  seq: 40,
  at: at(9),
  watches: [
    { id: "gw", kind: "etcd", revision: "7", objects: 3, confirmedAt: at(9) },
    { id: "prod/pods", kind: "kubernetes", revision: "70", objects: 1, confirmedAt: at(9) },
  ],
  nodes: [{ address: "a:1", trail: [{ at: at(1), value: "healthy" }], observedAt: at(9) }],
  clusters: [{ name: "prod", ready: "True", observedAt: at(9) }],
};

function check(browser) {
  const comparisons = [
    { after: "stall", browser, server },
    { after: "the run", browser: server, server },
  ];
  return checkBrowser({ name: "b", connects: 2, comparisons });
}

function changed(change) {
  const browser = structuredClone(server);
  change(browser);
  return browser;
}

test("a browser that is only a heartbeat behind on freshness passes", () => {
  const browser = changed((state) => {
    state.at = state.watches[0].confirmedAt = at(8);
    state.nodes[0].observedAt = state.clusters[0].observedAt = at(8);
    state.watches[1].revision = "69";
    state.watches[0].error = undefined;
  });
  expect(check(browser)).toEqual([]);
});

test.each([
  ["never catches up", (state) => (state.seq = 39), "it is at seq 39"],
  ["counts a change twice", (state) => state.watches[1].objects++, "watches.1.objects is 2"],
  ["has an old etcd revision", (state) => (state.watches[0].revision = "6"), 'revision is "6"'],
  ["lacks a node", (state) => state.nodes.pop(), "nodes.0 is undefined"],
  ["keeps an error that is over", (state) => (state.watches[0].error = "reset"), "error is"],
  ["has another past", (state) => (state.nodes[0].trail[0].at = at(2)), "trail.0.at"],
  ["has an old verdict", (state) => (state.clusters[0].ready = "False"), 'ready is "False"'],
])("a browser that %s is a violation, even if it ends right", (_, change, violation) => {
  expect(check(changed(change))).toEqual([expect.stringContaining(violation)]);
});

test("a browser that never got a state is a violation", () => {
  expect(check(undefined)).toEqual(["after the stall, at seq 40, it has no state"]);
});
