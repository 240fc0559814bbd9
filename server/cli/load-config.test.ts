import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { kubeconfigDir } from "@/test/kubeconfig-dir";
import { loadConfig } from "./load-config";

const sample = readFileSync(new URL("../../watchglass.example.yaml", import.meta.url), "utf8");
const etcd = "etcd:\n  - name: gw\n    endpoints: a:1\n";
const withPassword = (typed) => `${etcd}    username: u\n    password: ${typed}\n    probe: true\n`;

/** The file is `conf/w.yaml` under the working directory, so that the two can be told apart. */
function setUp() {
  const files = kubeconfigDir();
  function load(content, flags = {}, env = {}) {
    if (content !== undefined) files.write("conf/w.yaml", content);
    const config = content === undefined ? undefined : "conf/w.yaml";
    return loadConfig({ config, ...flags }, { dir: files.dir, env: { HOME: "/home/op", ...env } });
  }
  const refusal = (...args) =>
    load(...args).then(
      () => "accepted",
      (error) => error.message.replaceAll(`${files.dir}/conf/`, ""),
    );
  return { ...files, load, refusal };
}

describe("the file", () => {
  test.each([
    ["CRLF", sample.replaceAll("\n", "\r\n")],
    ["a BOM", `\uFEFF${sample}`],
    ["UTF-16", Buffer.from(`\uFEFF${sample}`, "utf16le")],
    [
      "no-break spaces",
      sample.replace(/^ +|(?<=^ *\w+:) /gm, (gap) => "\u00a0".repeat(gap.length)),
    ],
    ["document markers", `---\n${sample}...\n`],
  ])("reads the same with %s", async (_, variant) => {
    const { load } = setUp();
    const config = await load(sample);
    expect(config.clusters[0].watch[1]).toMatchObject({ namespace: "shop" });
    expect(await load(variant)).toEqual(config);
  });

  test("has paths that are relative to itself, or to the home folder", async () => {
    const { dir, load } = setUp();
    const config = await load("history: { dir: ./h }\nclusters: [{ name: a, kubeconfig: ~/k }]");
    expect(config.history.dir).toBe(`${dir}/conf/h`);
    expect(config.clusters[0].kubeconfig).toEqual(["/home/op/k"]);
  });

  test("may use anchors and merges, and a mistake in one is located where it is written", async () => {
    const { load, refusal } = setUp();
    const file = (interval) =>
      `x-fast: &fast\n  interval: ${interval}\nclusters:\n  - { name: a, probe: { <<: *fast, timeout: 2s } }`;
    const { probe } = (await load(file("1s"))).clusters[0];
    expect(probe).toMatchObject({ interval: 1000, timeout: 2000 });
    expect(await refusal(file("1"))).toMatch(/^w\.yaml:2: clusters\[0\]\.probe\.interval: /);
  });

  test("may hold the replacement character, where that is what was saved", async () => {
    expect(await setUp().load("server: { port: 80 } # caf\uFFFD")).toMatchObject({
      server: { port: 80 },
    });
  });

  test("takes variables anywhere, quoted or not", async () => {
    const file = `
server: { port: \${PORT} }
etcd: [{ name: "\${NAME:-gw}", endpoints: [\${A}, \${B:-b:2}], probe: \${PROBE} }]
upstreams: [{ id: 007, nodes: { "\${A}": \${WEIGHT:-3} } }] # \${UNSET}`;
    const env = { PORT: "80", NAME: "", A: "a:1", PROBE: "false" };
    expect(await setUp().load(file, {}, env)).toMatchObject({
      server: { port: 80 },
      etcd: [{ name: "gw", endpoints: ["http://a:1", "http://b:2"], probe: false }],
      upstreams: [{ id: "007", nodes: { "a:1": 3 } }],
    });
  });

  test.each([
    ["007", "007"],
    ["1e3", "1e3"],
    ["true", "true"],
    ["a$b$$c", "a$b$$c"],
    ["a$${b}", "a${b}"],
    ["${PW}", " x: ${y} #\n$& "],
  ])("keeps the password %s exactly", async (typed, password) => {
    const config = await setUp().load(withPassword(typed), {}, { PW: password });
    expect(config.etcd[0].password).toBe(password);
  });
});

describe("a bad file", () => {
  test("gets every problem at once, each with file, line, key, rule and example", async () => {
    const file =
      "server:\n  port: 1\n  port: 2\netcd:\n  - name: ${NAME}\n    audit: 5\n    prefx: /a";
    expect((await setUp().refusal(file)).split("\n")).toEqual([
      "w.yaml:3: port: is given twice, and a key may appear once in its map",
      "    example: server: { host: 127.0.0.1, port: 4680 }",
      "w.yaml:5: etcd[0].name: needs the environment variable NAME, which is not set",
      "    example: ${NAME:-default}",
      "w.yaml:5: etcd[0].endpoints: is required, unless the etcd is given by its metrics alone",
      "    example: endpoints: [ https://127.0.0.1:2379 ]",
      "w.yaml:6: etcd[0].audit: must be a duration with a unit (ms, s, m, h or d), such as 500ms or 1m30s",
      "    example: audit: 5m",
      "w.yaml:7: etcd[0].prefx: is not a known key. Did you mean prefix?",
      "    example: prefix: /apisix",
    ]);
  });

  test.each([
    ["server:\n\tport: 1", "w.yaml:2: port: invalid YAML: indent with spaces"],
    ["server:\n  port: 1\n host: a", "w.yaml:3: host: invalid YAML: keys of one map must line up"],
    ["```yaml\nserver:\n```", "w.yaml:1: invalid YAML: remove the Markdown fence"],
    ["server:\n---\nauth:", "w.yaml:2: must be one YAML document"],
    ["x-a: &a [*a]", "w.yaml:1: x-a: invalid YAML: * needs an earlier &"],
    ["history: !!set { a }", "w.yaml:1: history: invalid YAML"],
    ["- a", "w.yaml:1: must be a map"],
    ["auth:\n  token: ${UNSET}\n  mode: token", "w.yaml:2: auth.token: "],
    [Buffer.from("#\n# caf\xe9", "latin1"), "w.yaml:2: must be saved as UTF-8"],
  ])("%j is refused by its cause", async (file, words) => {
    expect(await setUp().refusal(file)).toContain(words);
  });

  const mistyped = ["@", "*", "!", "|", "&", '"', "'", "${", "${1", '"\\q'].map(
    (start) => `${start}hunter2`,
  );
  test.each([...mistyped, "hunter2: x", "{hunter2}", "[hunter2]"])(
    "names the line of the password %s and does not echo it",
    async (typed) => {
      const message = await setUp().refusal(withPassword(typed));
      expect(message).toMatch(/^w\.yaml:5: (etcd\[0\]\.)?password: /m);
      expect(message).not.toContain("hunter2");
    },
  );

  test.each([
    "etcd: [{ name: a, endpoints: a, username: u, password: x,hunter2 }]",
    "etcd: [{ name: a, endpoints: a, password:hunter2 }]",
    "etcd: [{ name: a, endpoints: ['https://root:hunter2@a:1'] }]",
    "etcd: [{ name: a, endpoints: a, tls: { ca: '-----BEGIN X----- hunter2' } }]",
    "upstreams: [{ id: a, nodes: { 'root:hunter2@a:1': 1 } }]",
    "auth: { mode: hunter2, token: hunter2 }",
    "auth: { mode: token, hunter2 }",
    "auth: { mode: token, ${UNSET:-hunter2/x} }",
    "etcd: [{ name: a, endpoints: a, username: u, hunter2 }]",
    "alerts: { receivers: [{ name: a, type: slack, hunter2.example/x }] }",
  ])("does not echo the secret in %s", async (file) => {
    const message = await setUp().refusal(file);
    expect(message).toMatch(/^w\.yaml:1: /);
    expect(message).not.toContain("hunter2");
  });
});

describe("flags", () => {
  test("win over the file, even over a value that it gets wrong", async () => {
    const { dir, load } = setUp();
    const file = "server: { host: 0.0.0.0, port: ${UNSET} }\nhistory: { dir: a }";
    const config = await load(file, { host: "::1", port: "0", dataDir: "b", basePath: "/" });
    expect(config).toMatchObject({
      server: { host: "::1", port: 0 },
      history: { dir: `${dir}/b` },
    });
  });

  test("--etcd makes a source, or changes the file's only one", async () => {
    const { load } = setUp();
    expect((await load(undefined, { etcd: "b:1,c:2" })).etcd).toMatchObject([
      { name: "etcd", endpoints: ["http://b:1", "http://c:2"], prefix: "/apisix/" },
    ]);
    expect((await load(etcd, { etcd: "b:1" })).etcd).toMatchObject([
      { name: "gw", endpoints: ["http://b:1"] },
    ]);
    expect((await load(etcd, { prefix: "/gw" })).etcd).toMatchObject([
      { endpoints: ["http://a:1"], prefix: "/gw/" },
    ]);
  });

  test("--kubeconfig monitors every context, or serves the file's clusters", async () => {
    const { load, write } = setUp();
    const arn = "arn:aws:eks:eu-west-1:1:cluster/prod";
    const one = write("one", { contexts: [{ name: arn }, { name: "dev" }] });
    const two = write("two", { contexts: [{ name: "dev" }, { name: "qa" }] });
    const watch = [{ id: "nodes" }, { id: "deployments.apps" }];
    expect((await load(undefined, { kubeconfig: "one:two" })).clusters).toMatchObject(
      [arn, "dev", "qa"].map((name) => ({ name, context: name, kubeconfig: [one, two], watch })),
    );
    const file = "clusters: [{ name: a, kubeconfig: old }, { name: b, inCluster: true }]";
    const { clusters } = await load(file, { kubeconfig: "two" });
    expect(clusters.map(({ kubeconfig }) => kubeconfig)).toEqual([[two], undefined]);
  });

  test.each([
    [undefined, { port: "http" }, /^--port: must be a whole number.*\n.*example: --port 4680$/],
    [
      undefined,
      { host: "0.0.0.0" },
      /^--host: .*auth\.mode.*\n.*example: auth: { mode: token, .*}$/,
    ],
    [undefined, { basePath: "/w g" }, /^--base-path: must be a path/],
    [undefined, { dataDir: "" }, /^--data-dir: must be .* not empty/],
    [undefined, { etcd: "" }, /^--etcd: must not be empty/],
    [undefined, { etcd: "http://u:p@a" }, /^--etcd: must not hold credentials/],
    [undefined, { prefix: "/a" }, /^--prefix: needs --etcd/],
    [undefined, { kubeconfig: "nope" }, /^--kubeconfig: there is no kubeconfig at .*nope/],
    [undefined, { config: "nope" }, /^--config: .*nope does not exist/],
    ["", { kubeconfig: "conf/w.yaml" }, /^--kubeconfig: the kubeconfig has no contexts/],
    [`${etcd}  - { name: b, endpoints: b }`, { etcd: "c" }, /^--etcd: cannot tell which/],
  ])("with the file %j, %j is refused", async (file, flags, message) => {
    expect(await setUp().refusal(file, flags)).toMatch(message);
  });
});

test("a quoted variable fills a number or a boolean where one is wanted, and is text elsewhere", async () => {
  const n = "${N}";
  const active = (n, text, yes) => ({
    port: n,
    timeout: n,
    concurrency: n,
    host: text,
    http_req_body: text,
    req_headers: [text],
    https_verify_certificate: yes,
    healthy: { interval: n, successes: n, http_statuses: [n] },
    unhealthy: { http_failures: n, tcp_failures: n, timeouts: n },
  });
  const config = (n, text, yes) => ({
    probes: { defaultCheck: { active: active(n, text, yes) } },
    etcd: [{ name: text }],
    upstreams: [
      {
        id: text,
        name: text,
        retries: n,
        nodes: { "a:1": n },
        checks: { active: active(n, text, yes) },
      },
      { id: "b", nodes: [{ host: text, port: n, weight: n, priority: n }] },
    ],
  });
  const written = config(n, "${TEXT}", "${YES}");
  Object.assign(written.etcd[0], { endpoints: "a:1", username: "u", password: "${TEXT}" });
  const json = JSON.stringify(written);
  const { load, refusal } = setUp();
  const env = { N: "200", TEXT: "007", YES: "true" };
  for (const content of [json, json.replace(/"(\$\{\w+\})"/g, " $1")]) {
    const loaded = await load(content, {}, env);
    expect(loaded).toMatchObject(config(200, "007", true));
    expect(JSON.stringify(loaded.etcd)).toContain('"password":"007"');
  }
  expect(await refusal(json, {}, { ...env, N: "http" })).toContain("must be a whole number");
});
