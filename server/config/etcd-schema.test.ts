import { expect, test } from "vitest";
import { parseConfig } from "./parse-config";

const parse = (entry, clusters = []) =>
  parseConfig({ etcd: [{ name: "e", ...entry }], clusters }, { dir: "." }).etcd[0];

test("metrics URLs may be typed as they are scraped, or as bare hosts", () => {
  expect(parse({ metrics: "a, http://a:2381/metrics,https://b:9/health/" })).toMatchObject({
    endpoints: [],
    metrics: ["http://a:2381", "https://b:9"],
  });
});

test("an etcd can back a cluster or a Karmada member", () => {
  const clusters = [{ name: "hub", kubeconfig: "k", karmada: true }];
  for (const cluster of ["hub", "hub/eu"]) {
    expect(parse({ metrics: "a", cluster }, clusters).cluster).toBe(cluster);
  }
});

test.each([
  [{}, /endpoints: is required, unless/],
  [{ metrics: "a", prefix: "/p" }, /prefix: needs endpoints/],
  [{ metrics: "http://u:p@a" }, /must not hold credentials/],
  [{ metrics: "a/other" }, /must be a URL of --listen-metrics-urls/],
  [{ metrics: "a", cluster: "prod" }, /cluster: must be the name of one of the clusters/],
  [{ endpoints: "a", tls: { sni: "https://etcd" } }, /sni: must be a name/],
])("%j is refused with its cause", (entry, message) => {
  expect(() => parse(entry)).toThrow(message);
});
