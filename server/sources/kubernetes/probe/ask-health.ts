import type { IncomingMessage } from "node:http";
import type { HealthAnswer } from "@/lib/kinds/cluster/cluster";
import type { Observer } from "@/server/probing/observer";
import { Refused } from "@/server/sources/watch/source";
import { errorCode, messageOf } from "@/server/util/errors";
import { readUpTo } from "@/server/util/parse";
import { onAbort } from "@/server/util/signals";
import { Misconfigured, type KubeApi } from "../api";
import { Denied } from "../credentials/route";

const MAX_BODY_BYTES = 64 * 1024;

/** Node's messages hold addresses that differ from one try to the next, and these do not. */
const FAILURES = new Map([
  ["ECONNREFUSED", "connection refused"],
  ["ECONNRESET", "connection closed without an answer"],
  ["EPIPE", "connection closed without an answer"],
  ["ETIMEDOUT", "connection timed out"],
  ["EHOSTUNREACH", "no route to the host"],
  ["ENETUNREACH", "no route to the network"],
  ["ENOTFOUND", "host name not found in DNS"],
  ["EAI_AGAIN", "DNS is not answering"],
  ["EPROTO", "TLS handshake failed"],
]);

interface Asker {
  api: Pick<KubeApi, "get">;
  observer: Pick<Observer, "isOwnTrouble" | "lostMs">;
  timeout: number;
  signal: AbortSignal;
}

export type Reply = { path: string } & (
  | { kind: "answered"; status: number; body: HealthBody; latencyMs: number }
  /** `failed` may be the cluster's fault. The others say nothing about its health. */
  | {
      kind: "failed" | "misconfigured" | "noCredentials" | "denied" | "untrusted" | "ownTrouble";
      error: string;
    }
);

/** Asks one health path. A kept-alive connection would stay on one replica, so each is new. */
export async function askHealth(path: string, asker: Asker): Promise<Reply> {
  const { api, observer, timeout } = asker;
  const startedAt = performance.now();
  const deadline = startDeadline(asker);
  try {
    const { signal } = deadline;
    const response = await api.get(path, { signal, accept: "*/*", newConnection: true });
    const body = readHealthBody(await readText(response));
    const latencyMs = performance.now() - startedAt;
    return { path, kind: "answered", status: response.statusCode ?? 0, body, latencyMs };
  } catch (error) {
    if (observer.isOwnTrouble(error)) {
      return { path, kind: "ownTrouble", error: "not asked: Watchglass is short of resources" };
    }
    if (error instanceof Denied) return { path, kind: "denied", error: error.message };
    if (error instanceof Misconfigured)
      return { path, kind: "misconfigured", error: error.message };
    if (error instanceof Refused) {
      const kind = error.reason === "tls" ? "untrusted" : "noCredentials";
      return { path, kind, error: error.message };
    }
    const late = `no answer within ${timeout / 1000} s`;
    return { path, kind: "failed", error: deadline.signal.aborted ? late : describe(error) };
  } finally {
    deadline.cancel();
  }
}

export function toAnswer(reply: Reply): HealthAnswer {
  const { path } = reply;
  if (reply.kind !== "answered") return { path, failedChecks: [], error: reply.error };
  const { status, body } = reply;
  const answer = { path, status, failedChecks: body.failedChecks };
  return status === 200 && !body.passed ? { ...answer, error: "not a health report" } : answer;
}

/** Time that this process loses is added on, so the server always gets its whole timeout. */
function startDeadline({ observer, timeout, signal }: Asker) {
  const deadline = new AbortController();
  const abort = () => deadline.abort();
  let accounted = observer.lostMs();
  let timer = setTimeout(function expire() {
    const owed = observer.lostMs() - accounted;
    accounted += owed;
    if (owed > 0) timer = setTimeout(expire, Math.min(owed, timeout));
    else abort();
  }, timeout);
  const unlink = onAbort(signal, abort);
  return {
    signal: deadline.signal,
    cancel() {
      clearTimeout(timer);
      unlink();
    },
  };
}

/** Undefined when the body is cut off, outlasts the deadline or is too long for a health report. */
async function readText(response: IncomingMessage): Promise<string | undefined> {
  const body = await readUpTo(response, MAX_BODY_BYTES).catch(() => undefined);
  return body?.whole ? body.bytes.toString() : undefined;
}

function describe(error: unknown): string {
  const code = errorCode(error);
  if (code === undefined) return messageOf(error);
  if (code.startsWith("HPE_")) return "the answer is not HTTP";
  return FAILURES.get(code) ?? `the request failed (${code})`;
}

const FAILED_CHECK = /^\[-\]([\w./:-]{1,100}) failed\b/gm;
const MAX_CHECKS = 50;

interface HealthBody {
  /** It is what an API server sends with a 200, and not some proxy's page. */
  passed: boolean;
  failedChecks: string[];
  /** It has the closing line of a failure, so no failed check is missing from the list. */
  complete: boolean;
}

/** Kubernetes does not promise this format, so a body that is not understood claims nothing. */
export function readHealthBody(text = ""): HealthBody {
  const names = [...text.matchAll(FAILED_CHECK)].flatMap((match) => match.slice(1));
  const lastLine = text.trim().split("\n").at(-1) ?? "";
  return {
    passed: text.trim() === "ok" || /^\w+z check passed$/.test(lastLine),
    failedChecks: [...new Set(names)].slice(0, MAX_CHECKS),
    complete: /^\w+z check failed$/.test(lastLine),
  };
}
