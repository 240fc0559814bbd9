import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { z } from "zod";
import { environmentProxy, proxyAgent } from "../sources/kubernetes/credentials/route";
import { readUpTo } from "@/server/util/parse";
import type { ReceiverStatus } from "@/lib/alerts/alert";
import { isoTime } from "@/lib/model/fields";
import { Backoff } from "../util/backoff";
import { errorCode, failureReason } from "../util/errors";
import type { Logger } from "../util/log";
import { deadline, scoped } from "../util/signals";

const TIMEOUT_MS = 10_000;
const LONGEST_RETRY_AFTER_MS = 3_600_000;

interface Message {
  url: string;
  headers?: Record<string, string>;
  /** Posted as JSON. Without one, the request is a GET. */
  body?: unknown;
}

/** It quotes no address, and of the answer only plain words, since that may echo the request and its secrets. */
export interface Failure {
  error: string;
  status?: number;
  retryAfterMs?: number;
}

export type Send = (message: Message, signal: AbortSignal) => Promise<Failure | undefined>;

/** Makes one request, and says why it failed if it did. No redirect is followed. */
export const send: Send = ({ url, headers, body }, signal) =>
  scoped(signal, async (scope) => {
    deadline(scope, TIMEOUT_MS, "timed out");
    const isSecure = url.startsWith("https:");
    const proxy = environmentProxy(url, process.env);
    const request = (isSecure ? https : http).request(url, {
      method: body === undefined ? "GET" : "POST",
      agent: proxy !== undefined && proxyAgent(proxy, isSecure, { signal: scope.signal }),
      headers: {
        "user-agent": "watchglass",
        ...(body !== undefined && { "content-type": "application/json" }),
        ...headers,
      },
      signal: scope.signal,
    });
    request.on("error", () => undefined).end(JSON.stringify(body));
    const [response] = (await once(request, "response")) as [IncomingMessage];
    const failure = judge(response);
    const words = failure && (await ownWords(response));
    response.destroy();
    return failure && words ? { ...failure, error: `${failure.error}: ${words}` } : failure;
  }).catch((error: unknown) => ({ error: explain(error) }));

function judge({ statusCode: status = 0, headers }: IncomingMessage): Failure | undefined {
  if (status >= 200 && status < 300) return undefined;
  const note = status >= 300 && status < 400 ? ", a redirect, which is not followed" : "";
  const asked = headers["retry-after"] ?? "";
  const askedMs = /^\d+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now();
  const retryAfterMs = askedMs > 0 ? Math.min(askedMs, LONGEST_RETRY_AFTER_MS) : undefined;
  return { error: `it answered HTTP ${status}${note}`, status, retryAfterMs };
}

/** Slack's `channel_is_archived`, or the `message` of a JSON answer, if that is plain words. */
async function ownWords(response: IncomingMessage): Promise<string | undefined> {
  try {
    const text = (await readUpTo(response, 2048)).bytes.toString().trim();
    if (/^[a-z]{1,16}(_[a-z]{1,16}){1,5}$/.test(text)) return text;
    const { message } = z.object({ message: z.string() }).parse(JSON.parse(text));
    return /^[A-Z][a-z]{0,15}(,? [a-z]{1,16}){1,12}\.?$/.test(message) ? message : undefined;
  } catch {
    return undefined;
  }
}

function explain(error: unknown): string {
  const code = errorCode(error);
  if (code === "EPROTO") return "the TLS handshake failed: it may speak plain http://";
  if (code !== undefined) return failureReason(error);
  const isLate = error instanceof Error && error.message === "timed out";
  return isLate ? `no answer within ${TIMEOUT_MS / 1000} s` : "the request could not be made";
}

/** The messages that go together. It counts as delivered only once every message is. */
export interface Delivery {
  messages: Message[];
  delivered: () => void;
  failed?: (failure: Failure) => void;
}

export interface SenderOptions {
  send: Send;
  now: () => number;
  log: Logger;
  signal: AbortSignal;
  onChange: () => void;
}

/** Delivers to one receiver, one delivery at a time, and backs off while that fails. */
export class Sender {
  readonly status: Omit<ReceiverStatus, "name" | "type" | "queued" | "retrying"> = {
    sent: 0,
    failed: 0,
    dropped: 0,
  };
  /** The delivery that is under way. It never rejects. */
  busy: Promise<void> | undefined;
  private readonly backoff = new Backoff();
  private notBefore = 0;

  constructor(
    private readonly receiver: string,
    private readonly options: SenderOptions,
  ) {}

  /** Asks for a delivery only when it could leave at once, so that it is never out of date. */
  offer(prepare: () => Delivery | undefined): void {
    if (this.busy || this.options.now() < this.notBefore) return;
    const delivery = prepare();
    if (delivery) this.busy = this.deliver(delivery).finally(() => (this.busy = undefined));
  }

  /** For a receiver whose settings have changed. */
  retryNow(): void {
    this.backoff.reset();
    this.notBefore = 0;
  }

  private async deliver(delivery: Delivery): Promise<void> {
    const { send, signal, onChange } = this.options;
    let failure: Failure | undefined;
    for (const message of delivery.messages) failure ??= await send(message, signal);
    if (!failure) this.succeed(delivery);
    else if (!signal.aborted) this.fail(delivery, failure);
    onChange();
  }

  private succeed(delivery: Delivery): void {
    const { receiver, status, options } = this;
    if (status.failure) options.log.info({ receiver }, "alerts are delivered again");
    status.sent++;
    status.deliveredAt = isoTime(options.now());
    status.failure = undefined;
    this.backoff.reset();
    delivery.delivered();
  }

  private fail(delivery: Delivery, failure: Failure): void {
    const { receiver, status, options } = this;
    const { error, retryAfterMs = 0 } = failure;
    const now = options.now();
    if (status.failure?.error !== error) {
      options.log.error({ receiver, error }, "alerts cannot be delivered, and will be retried");
    }
    this.notBefore = now + Math.max(this.backoff.next(), retryAfterMs);
    status.failed++;
    const since = status.failure?.since ?? isoTime(now);
    status.failure = { since, error, retryAt: isoTime(this.notBefore) };
    delivery.failed?.(failure);
  }
}
