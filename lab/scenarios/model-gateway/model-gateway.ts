import { get, type IncomingMessage, type ServerResponse } from "node:http";
import { Teardown } from "@/lab/teardown";
import { ModelChecker } from "./model-checker";
import { ModelConfig } from "./model-config";
import { healthReport, metrics, serverInfo } from "./model-replies";
import { serveHttp } from "./serve-http";

/**
 * What a gateway does with its health checkers when it resyncs. The first is a model of APISIX up
 * to 3.6, and the second of a fix for it that was rejected.
 */
export type Policy = "drops-checkers" | "never-releases" | "reconciles";

const METRICS_PATH = "/apisix/prometheus/metrics";

/** What a room is told to call each. */
const names: Record<Policy, string> = {
  "drops-checkers": "old gateway",
  "never-releases": "leaky gateway",
  reconciles: "reconciling gateway",
};

export interface ModelGateway {
  policy: Policy;
  name: string;
  /** Where it takes requests. */
  url: string;
  /** Its Control API. The path is its name, so that a finding says which model it is. */
  controlUrl: string;
  metricsUrl: string;
  hasUpstream: (id: string) => boolean;
  isWatching: () => boolean;
  resyncs: () => number;
  stop: () => Promise<void>;
}

export interface ModelOptions {
  policy: Policy;
  /** By default its policy's. */
  name?: string;
  /** etcd's URL. */
  endpoint: string;
  /** Without the last slash, as in `/apisix`. */
  prefix: string;
}

/** A small round-robin gateway for GET requests, with no retries. Its probes name its policy. */
export function startModelGateway(options: ModelOptions): Promise<ModelGateway> {
  return Teardown.onFailure((teardown) => launch(options, teardown));
}

async function launch(options: ModelOptions, teardown: Teardown) {
  const { policy, name = names[policy], endpoint, prefix } = options;
  const config = new ModelConfig(endpoint, `${prefix}/`);
  const checkers = new Map<string, ModelChecker>();
  const controlPath = `/${name.replace(" ", "-")}`;
  let resyncs = 0;

  function release(key: string) {
    checkers.get(key)?.release();
    checkers.delete(key);
  }
  function keep(key: string) {
    const upstream = config.upstream(key);
    if (upstream) checkers.get(key)?.configure(upstream);
  }
  function reconcile(key: string) {
    if (config.upstream(key)) keep(key);
    else release(key);
  }
  // The three models differ in this alone.
  const onResync = { "drops-checkers": release, "never-releases": keep, reconciles: reconcile };
  function resynced() {
    for (const key of checkers.keys()) onResync[policy](key);
    resyncs++;
  }

  /** As in APISIX up to 3.12, a checker starts with the first request, and never for one node. */
  function pick(key: string) {
    const upstream = config.upstream(key);
    if (!upstream || upstream.nodes.length < 2) return upstream?.nodes[0];
    if (!checkers.has(key)) checkers.set(key, new ModelChecker(upstream, policy));
    return checkers.get(key)?.pick();
  }

  function forward({ url: path = "/" }: IncomingMessage, response: ServerResponse) {
    const key = config.route(path);
    const node = key === undefined ? undefined : pick(key);
    if (!node) return void response.writeHead(key === undefined ? 404 : 503).end();
    const request = get({ host: node.host, port: node.port, path, agent: false }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode ?? 502)),
    );
    request.on("error", () => (response.headersSent ? response : response.writeHead(502)).end());
    response.on("close", () => request.destroy());
  }

  const replies = new Map([
    [`${controlPath}/v1/healthcheck`, () => JSON.stringify(healthReport(config, checkers))],
    [`${controlPath}/v1/server_info`, () => JSON.stringify(serverInfo)],
    [METRICS_PATH, () => metrics(config)],
  ]);
  function report({ url = "" }: IncomingMessage, response: ServerResponse) {
    const reply = replies.get(url);
    response.writeHead(reply ? 200 : 404).end(reply?.());
  }

  teardown.add(() => [...checkers.keys()].forEach(release));
  const following = config.follow({ changed: reconcile, resynced }, teardown.signal);
  teardown.add(() => following);
  const front = await teardown.keep(serveHttp(forward));
  const control = await teardown.keep(serveHttp(report));
  return {
    policy,
    name,
    url: `http://${front.address}`,
    controlUrl: `http://${control.address}${controlPath}`,
    metricsUrl: `http://${control.address}${METRICS_PATH}`,
    hasUpstream: (id: string) => config.upstream(`${prefix}/upstreams/${id}`) !== undefined,
    isWatching: () => config.isLive,
    resyncs: () => resyncs,
    stop: () => teardown.run(),
  };
}
