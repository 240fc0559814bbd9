import { request as send, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { connect } from "node:net";
import { pipeline, type Duplex } from "node:stream";
import { HttpError } from "./http-error";

/** A request is passed on once at most, so two replicas that disagree cannot make a loop. */
const RELAYED = "x-watchglass-relayed";
/** None that names a user: the other replica may take this one for a trusted proxy. */
const PASSED_ON =
  /^(host|authorization|connection|upgrade|content-(type|length)|sec-websocket-.*|x-watchglass-.*)$/;
/** Until the first byte: the system still takes connections for a replica that is frozen. */
const ANSWER_MS = 3000;

/** The `host:port` of the replica that must answer a request, unless this one will do. */
export type Destination = (request: IncomingMessage) => string | undefined;

/**
 * Passes on what only one replica can answer, so that a balancer need not know which that is. Call
 * it once all else is attached: it puts itself in front.
 */
export function relayElsewhere(http: Server, destinationOf: Destination): void {
  const [requests, upgrades] = [http.listeners("request"), http.listeners("upgrade")];
  function elsewhere(request: IncomingMessage): URL | null {
    const address = RELAYED in request.headers ? undefined : destinationOf(request);
    return address === undefined ? null : URL.parse(`http://${address}`);
  }
  http.removeAllListeners("request").on("request", (request, response) => {
    const to = elsewhere(request);
    if (to) relayRequest(to, request, response);
    else for (const listener of requests) listener.call(http, request, response);
  });
  http.removeAllListeners("upgrade").on("upgrade", (request, client, head) => {
    const to = elsewhere(request);
    if (to) relayUpgrade(to, request, client, head);
    else for (const listener of upgrades) listener.call(http, request, client, head);
  });
}

function headersOf({ headers }: IncomingMessage) {
  const passed = Object.entries(headers).filter(([name]) => PASSED_ON.test(name));
  return { ...Object.fromEntries(passed), [RELAYED]: "1" };
}

function relayRequest(to: URL, request: IncomingMessage, response: ServerResponse): void {
  const { method, url: path } = request;
  const onward = send(to, { method, path, headers: headersOf(request) }, (answer) => {
    pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.headers), () => undefined);
  });
  onward.on("error", () => {
    if (response.headersSent) response.destroy();
    else new HttpError(502, `the replica at ${to.host} cannot be reached`).send(response);
  });
  response.on("close", () => onward.destroy());
  request.pipe(onward);
}

function relayUpgrade(to: URL, request: IncomingMessage, client: Duplex, head: Buffer): void {
  const host = to.hostname.replace(/^\[|\]$/g, "");
  const onward = connect({ host, port: Number(to.port || 80), noDelay: true, timeout: ANSWER_MS });
  onward.on("timeout", () => onward.destroy()).once("data", () => onward.setTimeout(0));
  const lines = Object.entries(headersOf(request)).map(([name, value]) => `${name}: ${value}\r\n`);
  onward.write(`GET ${request.url ?? "/"} HTTP/1.1\r\n${lines.join("")}\r\n`, "latin1");
  onward.write(head);
  pipeline(client, onward, client, () => [client, onward].forEach((each) => each.destroy()));
}
