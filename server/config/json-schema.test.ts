import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { format, resolveConfig } from "prettier";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { DESCRIPTIONS } from "./descriptions";
import { EXAMPLES } from "./example-for";
import { jsonSchema } from "./json-schema";

const file = "watchglass.schema.json";
const schema = JSON.parse(JSON.stringify(jsonSchema()));
const validate = new Ajv({ allowUnionTypes: true }).compile(schema);
const accepts = (yaml) => validate(parse(yaml));

function keysOf(part, path = []) {
  const inner = [...(part.anyOf ?? []), ...(part.items ? [part.items] : [])];
  return [
    ...inner.flatMap((each) => keysOf(each, path)),
    ...Object.entries(part.properties ?? {}).flatMap(([key, value]) => [
      [...path, key].join("."),
      ...keysOf(value, [...path, key]),
    ]),
  ];
}

test("the schema that is shipped is current (vitest -u writes it again)", async () => {
  const text = await format(JSON.stringify(schema), {
    ...(await resolveConfig(file)),
    filepath: file,
  });
  await expect(text).toMatchFileSnapshot(`../../${file}`);
});

test("every key that is not APISIX's has a description, and every description a key", () => {
  const keys = keysOf(schema);
  const own = keys.filter((key) => !/^upstreams\.|defaultCheck\./.test(key));
  expect(own.filter((key) => !DESCRIPTIONS.has(key))).toEqual([]);
  expect([...DESCRIPTIONS.keys()].filter((key) => !keys.includes(key))).toEqual([]);
});

test("it accepts the sample config, which points to it, and a value for every key", () => {
  const sample = readFileSync("watchglass.example.yaml", "utf8");
  expect(sample).toContain(`# yaml-language-server: $schema=./${file}\n`);
  expect(accepts(sample)).toBe(true);
  expect(validate(EXAMPLES)).toBe(true);
});

test.each([
  "",
  "server:\netcd:",
  "x-fast: { interval: 1s }",
  'etcd: [{ name: a, endpoints: "a,b", layout: "${LAYOUT}", probe: "${PROBE:-true}" }]',
  'clusters: [{ name: 2024, kubeconfig: ~/k, watch: [{ resource: pods, namespace: "${NS:-}" }] }]',
  'upstreams: [{ id: 1, nodes: { "a:1": 1 }, checks: { active: { port: "${PORT}" } } }]',
  'etcd: [{ name: a, endpoints: a, gateways: [a, { control: b, version: "3.6" }] }]',
  "defaultCheck: { http_path: /up }",
  'probes: { deny: "${DENY}", defaultCheck: { active: { type: tcp } } }',
])("it accepts %j, as the loader does", (yaml) => {
  expect(accepts(yaml), JSON.stringify(validate.errors)).toBe(true);
});

test.each([
  "cluster: []",
  "etcd: [{ name: a, endpoints: a, prefx: /a }]",
  "etcd: [{ name: a }]",
  "etcd: [{ name: a, endpoints: a, layout: v3 }]",
  "clusters: [{ name: a, watch: [{ resource: pods, namspace: a }] }]",
  "defaultCheck: { httpPath: /up }",
  'upstreams: [{ id: 1, nodes: { "a:1": 1 }, checks: { active: { port: http } } }]',
])("it rejects %j", (yaml) => {
  expect(accepts(yaml)).toBe(false);
});
