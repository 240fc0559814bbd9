import { expect, test } from "vitest";
import { Story } from "@/test/story";
import { describeEvent } from "./describe-event";
import { healthFindings } from "../kinds/finding/health-findings";
import { readVerdict, worstVerdict } from "../kinds/gateway/read-gateway";
import { upstreamSubjects } from "./upstream-subjects";
import { verdict } from "./verdict";
import { worstFirst } from "./worst-first";

const raise = (story, finding) => story.add({ type: "finding.raised", again: false, ...finding });

function overview(story) {
  for (const finding of healthFindings(story.state, undefined)) raise(story, finding);
  const subjects = upstreamSubjects(story.state);
  const entries = worstFirst(subjects).map(({ name, reading }) => `${name}: ${reading.label}`);
  return [verdict(subjects).sentence, ...entries];
}

function dead(story, upstream, address, reason = "connection refused") {
  return story.upstream(upstream, [address]).node(upstream, address, "unhealthy", { reason });
}

function gateway(story, host, to, from?) {
  const url = `http://${host}`;
  return story.add({ type: "gateway.status", gateway: `gw@${url}`, source: "gw", url, from, to });
}

function says(story, host, to, from?) {
  const changes = [{ upstream: "pay", address: "a:1", from, to }];
  return story.add({ type: "gateway.verdicts", gateway: `gw@http://${host}`, changes, gone: [] });
}

test("that no node can be reached is said once, in place of the nodes", () => {
  expect(overview(dead(dead(new Story(), "pay", "a:1"), "cart", "b:1"))).toEqual([
    "No node can be reached from here.",
    "All nodes: None reachable",
  ]);
});

test("an upstream with every node down is told by its nodes alone", () => {
  expect(overview(dead(new Story(), "pay", "a:1"))).toEqual([
    "A node of pay is down.",
    "a:1: Unhealthy",
  ]);
});

test("a dead node that a gateway uses is one entry, and an unreachable gateway another", () => {
  const story = gateway(dead(new Story(), "pay", "a:1"), "g:9090", "unreachable");
  raise(story, { id: "1", kind: "dead_node_in_use", object: "pay", address: "a:1", message: "" });
  expect(overview(story)).toEqual([
    "A gateway is using a dead node and gateway g:9090 is unreachable.",
    "pay a:1: Down and in use",
    "g:9090: Unreachable",
  ]);
});

test("many findings of a kind are one entry", () => {
  const story = new Story();
  for (const id of "abcde") raise(story, { id, kind: "invalid_value", object: id, message: id });
  expect(overview(story)).toEqual(["5 values in etcd are invalid.", "5 findings: Invalid value"]);
});

test("a gateway that knows nothing of a node is never green, and outweighs one that is", () => {
  const story = new Story();
  for (const [host, status] of Object.entries({
    a: "healthy",
    b: "no_checks",
    c: "not_checking",
    d: "healthy",
  })) {
    says(gateway(story, host, "reachable"), host, status);
  }
  const gateways = [...gateway(story, "d", "unreachable").state.gateways.values()];
  expect(gateways.map((each) => readVerdict(each, "pay@a:1"))).toMatchObject([
    { tone: "ok" },
    { tone: "off", label: "No checks" },
    { tone: "unknown", label: "Not checking yet" },
    { tone: "stale", label: "Gateway unreachable" },
  ]);
  expect(worstVerdict(gateways, "pay@a:1")).toMatchObject({
    reading: { tone: "unknown" },
    count: 1,
  });
});

test("changes of mind and of findings are described, and first verdicts are not", () => {
  const story = gateway(gateway(new Story(), "g", "unknown"), "g", "reachable", "unknown");
  says(says(story, "g", "healthy"), "g", "unhealthy", "healthy");
  const topic = { kind: "invalid_value", object: "gw/routes/7" };
  raise(story, { id: "1", ...topic, message: "" }).add({
    type: "finding.cleared",
    id: "1",
    was: topic,
  });
  const described = story.events.slice(1).flatMap((event) => describeEvent(event, new Map()) ?? []);
  expect(described.map(({ subject, happened }) => `${subject} ${happened}`)).toEqual([
    "Gateway g is reachable",
    "Gateway g says of a:1: unhealthy",
    "gw/routes/7 has a finding: invalid value",
    "gw/routes/7 had a finding cleared",
  ]);
});
