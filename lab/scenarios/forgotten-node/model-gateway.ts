import { get, type IncomingMessage, type ServerResponse } from "node:http";
import { Teardown } from "@/lab/teardown";
import { ModelChecker } from "./model-checker";
import { ModelConfig } from "./model-config";
import { serveHttp } from "./serve-http";

/**
 * What a gateway does with its health checkers when it resyncs. The first is a model of APISIX up
 * to 3.6, and the second of a fix for it that was rejected.
 */
export type Policy = "drops-checkers" | "never-releases" | "reconciles";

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
  isWatching: () => boolean;
  resyncs: () => number;
  stop: () => Promise<void>;
}

export interface ModelOptions {
  policy: Policy;
  /** etcd's URL. */
  endpoint: string;
  /** Without the last slash, as in `/apisix`. */
  prefix: string;
}

/** A small round-robin gateway for GET requests, with no retries. Its probes name its policy. */
export function startModelGateway(options: ModelOptions): Promise<ModelGateway> {
  return Teardown.onFailure((teardown) => launch(options, teardown));
}

async function launch({ policy, endpoint, prefix }: ModelOptions, teardown: Teardown) {
  const config = new ModelConfig(endpoint, `${prefix}/`);
  const checkers = new Map<string, ModelChecker>();
  const name = names[policy];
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

  /** As in APISIX, a checker starts with its upstream's first request. */
  function checkerOf(key: string): ModelChecker | undefined {
    const upstream = config.upstream(key);
    if (upstream && !checkers.has(key)) checkers.set(key, new ModelChecker(upstream, policy));
    return upstream && checkers.get(key);
  }

  function forward({ url: path = "/" }: IncomingMessage, response: ServerResponse) {
    const key = config.route(path);
    const node = key === undefined ? undefined : checkerOf(key)?.pick();
    if (!node) return void response.writeHead(key === undefined ? 404 : 503).end();
    const request = get({ host: node.host, port: node.port, path, agent: false }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode ?? 502)),
    );
    request.on("error", () => (response.headersSent ? response : response.writeHead(502)).end());
    response.on("close", () => request.destroy());
  }

  function report({ url }: IncomingMessage, response: ServerResponse) {
    if (url !== `${controlPath}/v1/healthcheck`) return void response.writeHead(404).end();
    const entries = [...checkers].map(([name, it]) => ({ name, type: "http", nodes: it.report() }));
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(entries));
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
    isWatching: () => config.isLive,
    resyncs: () => resyncs,
    stop: () => teardown.run(),
  };
}
