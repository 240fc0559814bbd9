import type { IncomingMessage } from "node:http";
import { z } from "zod";
import { environmentProxy } from "../sources/kubernetes/credentials/route";
import { requestOutbound, tunnelRefusal } from "../sources/outbound";
import { parseJson, readUpTo } from "@/server/util/parse";
import type { ReceiverStatus } from "@/lib/alerts/alert";
import { isoTime } from "@/lib/model/fields";
import { Backoff } from "../util/backoff";
import { errorCode, failureReason, messageOf } from "../util/errors";
import type { Logger } from "../util/log";
import { deadline, scoped } from "../util/signals";

const TIMEOUT_MS = 10_000;
const LONGEST_RETRY_AFTER_MS = 3_600_000;

export interface Message {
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
export const send: Send = async (message, signal) => {
  let proxy: string | undefined;
  try {
    proxy = environmentProxy(message.url, process.env);
  } catch (error) {
    return { error: messageOf(error) };
  }
  return request(message, proxy, signal).catch((error: unknown) => ({
    error: explain(error) + (proxy === undefined ? "" : ", by way of the proxy"),
  }));
};

/** In order, and no further than the first that fails. */
export async function sendAll(
  messages: readonly Message[],
  { send, signal }: Pick<SenderOptions, "send" | "signal">,
): Promise<Failure | undefined> {
  let failure: Failure | undefined;
  for (const message of messages) failure ??= await send(message, signal);
  return failure;
}

function request(message: Message, proxy: string | undefined, signal: AbortSignal) {
  const { url, headers, body } = message;
  return scoped(signal, async (scope): Promise<Failure | undefined> => {
    deadline(scope, TIMEOUT_MS, "timed out");
    const response = await requestOutbound(url, {
      method: body === undefined ? "GET" : "POST",
      headers: {
        "user-agent": "watchglass",
        ...(body !== undefined && { "content-type": "application/json" }),
        ...headers,
      },
      body: JSON.stringify(body),
      proxy,
      signal: scope.signal,
    });
    const failure = judge(response);
    const words = failure && (await ownWords(response, message));
    response.destroy();
    return failure && words ? { ...failure, error: `${failure.error}: ${words}` } : failure;
  });
}

function judge({ statusCode: status = 0, headers }: IncomingMessage): Failure | undefined {
  if (status >= 200 && status < 300) return undefined;
  const note = status >= 300 && status < 400 ? ", a redirect, which is not followed" : "";
  const asked = headers["retry-after"] ?? "";
  const askedMs = /^\d+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now();
  const retryAfterMs = askedMs > 0 ? Math.min(askedMs, LONGEST_RETRY_AFTER_MS) : undefined;
  return { error: `it answered HTTP ${status}${note}`, status, retryAfterMs };
}

const text = z.string().optional().catch(undefined);

/** Where PagerDuty, a Teams workflow, Alertmanager and most webhooks put the reason. */
const reasons = z.union([
  z.string().transform((reason) => [reason]),
  z
    .object({ error: z.object({ code: text, message: text }) })
    .transform(({ error }) => [error.message, error.code]),
  z.object({ message: text, error: text }).transform(({ message, error }) => [message, error]),
]);

const CODE = /^([a-z]{1,16}(_[a-z]{1,16}){1,5}|([A-Z][a-z]{1,15}){2,8})$/;
const SENTENCE = /^[A-Za-z][a-z]{0,15}([,:]? [A-Za-z][a-z]{0,15}){1,16}\.?$/;

/** Such as Slack's `channel_is_archived`: a code or plain words, with none of the request's own. */
async function ownWords(response: IncomingMessage, { url, headers = {} }: Message) {
  const answer = await readUpTo(response, 2048).then(
    ({ bytes }) => bytes.toString().trim(),
    () => "",
  );
  const said = reasons.safeParse(parseJson(answer) ?? answer).data ?? [];
  const secrets = new Set([url, ...Object.values(headers)].join(" ").split(/\W+/));
  return said
    .find((each = "") => CODE.test(each) || SENTENCE.test(each))
    ?.replace(/\w{4,}/g, (word) => (secrets.has(word) ? "…" : word));
}

function explain(error: unknown): string {
  const code = errorCode(error);
  if (code === "EPROTO") return "the TLS handshake failed: it may speak plain http://";
  if (code !== undefined) return failureReason(error);
  const isLate = error instanceof Error && error.message === "timed out";
  if (isLate) return `no answer within ${TIMEOUT_MS / 1000} s`;
  return tunnelRefusal(error) ?? "the request could not be made";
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
    const { signal, onChange } = this.options;
    const failure = await sendAll(delivery.messages, this.options);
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
