import { expect, test } from "vitest";
import { parse } from "yaml";
import { parseConfig } from "./parse-config";

const load = (alerts) => parseConfig(parse(`alerts: ${alerts}`), { dir: "/" }).alerts;
const receiver = (keys) => `{ receivers: [{ name: a, type: webhook, ${keys} }] }`;

test.each(["http://am:9093/x", "http://am:9093/x/", "http://am:9093/x/api/v2/alerts"])(
  "Alertmanager at %s is posted to at its v2 API",
  (url) => {
    const { receivers } = load(`{ receivers: [{ name: a, type: alertmanager, url: "${url}" }] }`);
    expect(receivers[0].url).toBe("http://am:9093/x/api/v2/alerts");
  },
);

test.each([
  ["url: must be an http:// or https:// URL", receiver("url: hooks.test/s3cret")],
  ["url: has a stray word beside it", receiver("url: http://a/x,s3cret")],
  ["headers: must map header names", receiver("url: http://a, headers: { A: x,s3cret }")],
  ["headers: must map header names", receiver('url: http://a, headers: { A: "s3cret\\nB" }')],
  ["headers: must map header names", receiver("url: http://a, headers: s3cret")],
  ["labels: does nothing unless", receiver("url: http://a, labels: { team: a }")],
  ["kinds[0]: must be one of recording_stopped", receiver("url: http://a, kinds: [node]")],
  ["heartbeat: goes nowhere", "{ heartbeat: { interval: 1m } }"],
  ["name: is taken", "{ receivers: [{ name: heartbeat, type: slack, url: http://a }] }"],
])("a mistake is named, and no secret with it: %s", (rule, alerts) => {
  expect(() => load(alerts)).toThrow(rule);
  expect(() => load(alerts)).not.toThrow("s3cret");
});
