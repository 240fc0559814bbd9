import { expect, test } from "vitest";
import { Story } from "@/test/story";
import { summariseObject } from "../kubernetes/summarise-object";
import { PodAddresses } from "./pod-addresses";

function item(kind, name, { metadata = {}, ...rest }) {
  const value = { metadata: { name, namespace: "shop", ...metadata }, ...rest };
  return { key: `shop/${name}`, value, summary: summariseObject(kind, value) };
}

const pod = (name, { day = 1, phase = "Running", ...spec } = {}) =>
  item("Pod", name, {
    metadata: { creationTimestamp: `2026-01-0${day}T00:00:00Z` },
    spec: { nodeName: "n4", containers: [], ...spec },
    status: { phase, podIP: "10.0.0.1" },
  });

const slice = item("EndpointSlice", "web-x", {
  metadata: { labels: { "kubernetes.io/service-name": "web" } },
  ports: [{ port: 80 }],
  endpoints: [
    { addresses: ["10.0.0.1"], nodeName: "n4", targetRef: { kind: "Pod", name: "web-1" } },
  ],
});

function behind(clusters, fronts = undefined) {
  const story = new Story().upstream("pay", ["10.0.0.1:80"], { watch: "gw" });
  const addresses = new PodAddresses();
  addresses.configure([{ name: "gw", fronts }]);
  const next = { replace() {}, update() {} };
  for (const [cluster, items] of Object.entries(clusters)) {
    const follower = addresses.follow(
      cluster,
      `${cluster}/pods`,
      next,
      new AbortController().signal,
    );
    follower.replace(items.map((one) => ({ ...one, value: follower.digest(one) })));
  }
  addresses.report(story.state, { emit: (event) => story.add(event) });
  const [{ pod: found, ambiguous }] = story.state.nodes.values();
  return (
    ambiguous ??
    (found && `${found.cluster} ${found.key} ${found.owners.map(({ key }) => key)}`.trim())
  );
}

test.each([
  [
    "the newest pod, where an address was reused",
    { eu: [pod("old"), pod("new", { day: 2 })] },
    "eu shop/new",
  ],
  ["no pod that has ended", { eu: [pod("done", { phase: "Succeeded" })] }, undefined],
  [
    "no pod on the host's network that lacks the port",
    { eu: [pod("agent", { hostNetwork: true })] },
    undefined,
  ],
  ["the pod that an EndpointSlice names", { eu: [slice] }, "eu shop/web-1 shop/web"],
  ["neither of two clusters", { eu: [pod("a")], us: [pod("b")] }, ["eu", "us"]],
])("an address is tied to %s", (_, clusters, expected) => {
  expect(behind(clusters)).toEqual(expected);
});

test("the config says which cluster a gateway fronts", () => {
  expect(behind({ eu: [pod("a")], us: [pod("b")] }, ["us"])).toBe("us shop/b");
});
