import { expect, test } from "vitest";
import { Story } from "@/test/story";
import { describeEvent } from "@/lib/core/describe";
import { readVerdict, worstVerdict } from "./assess";

const raise = (story, finding) => story.add({ type: "finding.raised", again: false, ...finding });

function gateway(story, host, to, from?) {
  const url = `http://${host}`;
  return story.add({ type: "gateway.status", gateway: `gw@${url}`, source: "gw", url, from, to });
}

function says(story, host, to, from?) {
  const changes = [{ upstream: "pay", address: "a:1", from, to }];
  return story.add({ type: "gateway.verdicts", gateway: `gw@http://${host}`, changes, gone: [] });
}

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
