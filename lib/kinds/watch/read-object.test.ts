import { expect, test } from "vitest";
import { Story } from "@/test/story";
import { factsOf, healthOfObject } from "./read-object";

const node = { kind: "Node", conditions: [{ type: "Ready", status: "True" }] };
const story = () => new Story().cluster("eu", "ready", "True").liveWatch("w", { cluster: "eu" });
const read = (summary, state) => healthOfObject({ key: "a", summary }, "w", state)?.reading;

test("an object is green only while its watch is live and its controller runs", () => {
  const { state } = story();
  expect(read(node, state)).toEqual({ tone: "ok", label: "Ready" });

  const clusters = new Map([["eu", { ...state.clusters.get("eu"), frozenSince: state.at }]]);
  expect(read(node, { ...state, clusters })).toEqual({
    tone: "stale",
    label: "Ready, possibly frozen",
  });
  expect(read({ ...node, kind: "Certificate" }, { ...state, clusters }).tone).toBe("ok");
  expect(read(node, story().stateAt(60)).tone).toBe("stale");
});

test("an etcd value has no health, whatever its fields are called", () => {
  expect(read(node, new Story().liveWatch("w").state)).toBeUndefined();
});

test("a field of another shape is passed over, and the rest is still read", () => {
  expect(factsOf({ name: 7, uri: "/shop", conditions: "none", replicas: 3 })).toEqual(["/shop"]);
});

test("a pod is listed with its node, its restarts and its last termination", () => {
  const containers = [{ name: "app", restarts: 2, lastTermination: { reason: "OOMKilled" } }];
  expect(factsOf({ kind: "Pod", phase: "Running", node: "n1", containers })).toEqual([
    "Running",
    "on n1",
    "2 restarts",
    "last ended: OOMKilled",
  ]);
});
