import fc from "fast-check";
import { expect, test } from "vitest";
import { isRoutine } from "@/lib/kinds/watch/diff-summaries";
import { summariseApisix } from "../apisix/summarise-apisix";
import { summariseObject } from "../kubernetes/summarise-object";
import { apisixFields, FieldPolicy, kubeFields } from "./field-trackers";

function policyOf(config = {}) {
  const policy = new FieldPolicy();
  policy.configure({ show: [], hide: [], ...config });
  return policy;
}

function inEtcd(path, before, after, config = {}) {
  const tracker = apisixFields("/apisix/", policyOf(config));
  const key = `/apisix/${path}`;
  const outlines = [before, after]
    .map((object) => Buffer.from(JSON.stringify(object)))
    .map((value) =>
      tracker.outline({ key, value, summary: summariseApisix(key, "/apisix/", value) }),
    );
  return { outlines, ...tracker.compare(...outlines) };
}

function inCluster(kind, before, after, config = {}) {
  const tracker = kubeFields(policyOf(config));
  const objects = [before, after].map((object) => ({ metadata: { name: "web" }, ...object }));
  const outlines = objects.map((value) =>
    tracker.outline({ value, summary: summariseObject(kind, value) }),
  );
  return { outlines, ...tracker.compare(...outlines, objects[1]) };
}

const pod = (...containers) => ({ spec: { template: { spec: { containers } } } });
const APP = "spec.template.spec.containers[app]";

test("a rate limit, a timeout and retries are each named with their values", () => {
  const route = (count, read, retries, update_time) => ({
    ...{ uri: "/pay", update_time, plugins: { "limit-count": { count, time_window: 60 } } },
    upstream: { nodes: { "a:1": 1 }, timeout: { connect: 6, send: 6, read }, retries },
  });
  expect(inEtcd("routes/1", route(5000, 6, 2, 1), route(5, 0.05, 0, 2)).fields).toEqual([
    { path: "plugins.limit-count.count", before: 5000, after: 5 },
    { path: "upstream.timeout.read", before: 6, after: 0.05 },
    { path: "upstream.retries", before: 2, after: 0 },
  ]);
});

test("a plugin with no settings that comes, and a node that goes, are told as such", () => {
  const nodes = [1, 2].map((port) => ({ host: "a", port, weight: 1 }));
  const after = { plugins: { cors: {} }, upstream: { nodes: nodes.slice(1) } };
  expect(inEtcd("routes/1", { upstream: { nodes } }, after).fields).toEqual([
    { path: "plugins.cors", after: {}, change: "added" },
    { path: "upstream.nodes[a:1].host", change: "removed" },
    { path: "upstream.nodes[a:1].port", before: 1, change: "removed" },
    { path: "upstream.nodes[a:1].weight", before: 1, change: "removed" },
  ]);
});

test("items go by their names, a limit and an image are shown, and env only says that it changed", () => {
  const app = (image, memory, value) => ({
    name: "app",
    image,
    resources: { limits: { memory } },
    env: [{ name: "WORKERS", value }],
  });
  const sidecar = { name: "sidecar", image: "proxy:1" };
  expect(
    inCluster(
      "Deployment",
      pod(app("web:1", "1Gi", "8"), sidecar),
      pod(sidecar, app("web:2", "64Mi", "1")),
    ).fields,
  ).toEqual([
    { path: `${APP}.image`, before: "web:1", after: "web:2" },
    { path: `${APP}.resources.limits.memory`, before: "1Gi", after: "64Mi" },
    { path: `${APP}.env[WORKERS].value` },
  ]);
});

test("the list is bounded, counts the rest, and puts a spec before a status", () => {
  const status = (value) =>
    Object.fromEntries(Array.from({ length: 70 }, (_, n) => [`n${n}`, value]));
  const { fields, moreFields } = inCluster(
    "Widget",
    { status: status(1), spec: { size: 1 } },
    { status: status(2), spec: { size: 2 } },
  );
  expect([fields.length, moreFields, fields[0].path]).toEqual([50, 21, "spec.size"]);
});

test("the config shows more and less, but never a credential", () => {
  const widget = (n) => ({ spec: { region: `eu-${n}`, size: n, password: `p${n}`, pinCode: n } });
  expect(
    inCluster("Widget", widget(1), widget(2), { show: ["spec.*"], hide: ["*.size"] }).fields,
  ).toEqual([
    { path: "spec.region", before: "eu-1", after: "eu-2" },
    { path: "spec.size" },
    { path: "spec.password" },
    { path: "spec.pinCode" },
  ]);
});

test("whatever is planted where a secret can be is named, and is neither shown nor held", () => {
  const credential = fc.constantFrom(
    "password",
    "apiKey",
    "api_key",
    "client_secret",
    "token",
    "key",
    "pin",
    "AUTH",
    "env",
    "annotations",
    "req_headers",
    "set-headers",
    ...["data", "binaryData", "extraEnv", "environment", "podAnnotations"],
    ...["SSHKey", "PINCode", "passcode", "accesskey"],
  );
  const harmless = fc.array(
    fc.constantFrom("spec", "plugins", "config", "type", "name", "count", 0),
    { maxLength: 3 },
  );
  const under = (steps, value) =>
    steps.reduceRight((inner, step) => (step === 0 ? [inner] : { [step]: inner }), value);
  const secrets = fc.constantFrom(
    [9753124, 8642013],
    ["SECRET-a", "SECRET-b"],
    ["9753124m", "8642013m"],
    [["SECRET-a"], ["SECRET-b"]],
  );

  const places = fc.oneof(
    fc
      .tuple(fc.constantFrom("routes/1", "Deployment"), harmless, credential)
      .map(([kind, above, name]) => [kind, ["spec", ...above, name]]),
    fc
      .constantFrom("consumers/a", "ssls/1", "secrets/vault/1", "plugin_metadata/a", "Secret")
      .map((kind) => [kind, ["value"]]),
    fc.constantFrom("data", "binaryData").map((field) => ["ConfigMap", [field]]),
  );
  fc.assert(
    fc.property(places, harmless, secrets, ([kind, above], below, values) => {
      // The name of a variable in `env` is shown, as the name of a field is.
      fc.pre(!(above.at(-1) === "env" && below.includes("name")));
      const objects = values.map((value) => under([...above, ...below], value));
      const result = (kind.includes("/") ? inEtcd : inCluster)(kind, ...objects, { show: ["*"] });
      expect(result.fields.length).toBeGreaterThan(0);
      expect(JSON.stringify(result)).not.toMatch(/SECRET-|\b(9753124|8642013)/);
      expect(result.fields.flatMap(Object.keys)).not.toContain("before");
    }),
    { seed: 15, numRuns: 500 },
  );
});

test("text that is not known to be safe is hidden wherever it stands", () => {
  const { fields, outlines } = inEtcd(
    "routes/1",
    { plugins: { a: { type: "hunter2" } } },
    { plugins: { a: { type: "123456" } } },
  );
  expect(fields).toEqual([{ path: "plugins.a.type" }]);
  expect(outlines.join()).not.toMatch(/hunter2|"123456"/);
});

test("a Secret that another object carries is hidden, and so is a value named by the field beside it", () => {
  const work = (n) => ({
    spec: {
      manifests: [{ kind: "Secret", data: { url: `c2VjcmV0${n}` } }],
      settings: [{ key: "db.password", value: 9753120 + n }],
      replicas: n,
    },
  });
  expect(inCluster("Work", work(1), work(2), { show: ["spec.*"] }).fields).toEqual([
    { path: "spec.manifests[0].data.url" },
    { path: "spec.settings[0].value" },
    { path: "spec.replicas", before: 1, after: 2 },
  ]);
});

test.each([
  ["deployment.kubernetes.io/revision", true],
  ["nginx.ingress.kubernetes.io/limit-rps", false],
])("a change to the annotation %s alone is folded away: %s", (name, isFolded) => {
  const annotated = (value) => ({ metadata: { name: "web", annotations: { [name]: value } } });
  const { fields } = inCluster("Deployment", annotated("1"), annotated("2"));
  expect([fields.length, isRoutine({ change: "modified", fields })]).toEqual([1, isFolded]);
});

test.each([
  ["in the same second", "2026-01-01T00:00:00Z"],
  ["though it wrote later", "2026-01-01T00:00:09Z"],
])("the client that made a map is not named for another's change in it, %s", (_, time) => {
  // As kube-apiserver 1.34 leaves them.
  const managedFields = [
    { manager: "maker", time, fieldsV1: { "f:data": {} } },
    { manager: "rotator", time: "2026-01-01T00:00:00Z", fieldsV1: { "f:data": { "f:a": {} } } },
  ];
  const metadata = { name: "db", managedFields };
  const secret = { kind: "PartialObjectMetadata", metadata };
  expect(inCluster("Secret", secret, secret)).toMatchObject({
    by: "rotator",
    fields: [{ path: "data" }],
  });
  const holding = (a) => ({ metadata, data: { a } });
  expect(inCluster("ConfigMap", holding("1"), holding("2"))).toMatchObject({
    by: "rotator",
    fields: [{ path: "data.a" }],
  });
});
