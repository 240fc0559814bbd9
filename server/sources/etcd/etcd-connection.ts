import * as grpc from "@grpc/grpc-js";
import { noop } from "cockatiel";
import { Etcd3, type IRangeRequest, type IWatchCreateRequest } from "etcd3";
import type { EtcdConfig } from "@/server/config/config";
import { messageOf } from "@/server/util/errors";
import { every, onAbort } from "@/server/util/signals";
import { Refused } from "../watch/source";
import { openChannel } from "./open-channel";
import { replyDecoder, type RangeReply, type WatchReply } from "./replies";

export type Access = Pick<EtcdConfig, "username" | "password" | "tls">;

interface Session {
  token?: string;
}

const POLL_MS = 250;
/** What a member says of itself matters most when it has no leader. */
const ASKED_OF_ITSELF = /\/(Status|MemberList)$/;

/**
 * One connection to one member, which lasts until its signal aborts. Reads and the watch share it,
 * so an answer to a read shows that the watch's own link is alive.
 */
export class EtcdConnection {
  private readonly client: Etcd3;
  private readonly calls = new Set<Pick<grpc.InterceptingCall, "cancelWithStatus">>();

  /** Reads the certificates and signs in anew each time, so rotated ones are picked up. */
  static async open(endpoint: string, access: Access, answerMs: number, signal: AbortSignal) {
    const connection = await EtcdConnection.dial(endpoint, access, answerMs, signal);
    await connection.authenticate();
    return connection;
  }

  /** A connection that has not signed in, unless it takes up the `session` of an earlier one. */
  static async dial(
    endpoint: string,
    access: Access,
    answerMs: number,
    signal: AbortSignal,
    session: Session = {},
  ) {
    const { channel, bytesRead } = await openChannel(endpoint, access.tls, signal);
    return new EtcdConnection(endpoint, channel, bytesRead, access, answerMs, signal, session);
  }

  private constructor(
    private readonly endpoint: string,
    channel: grpc.Channel,
    readonly bytesRead: () => number,
    private readonly access: Access,
    private readonly answerMs: number,
    private readonly signal: AbortSignal,
    private readonly session: Session,
  ) {
    this.client = new Etcd3({
      hosts: endpoint,
      // Left alone, `etcd3` opens a channel for each service.
      grpcOptions: {
        channelOverride: channel,
        interceptors: [this.intercept],
        callInvocationTransformer: withOurDecoder,
      },
      // The watch loop decides on every retry, and shows it. None may happen out of sight.
      faultHandling: { host: () => noop, global: noop },
    });
    onAbort(signal, () => {
      for (const call of this.calls) call.cancelWithStatus(grpc.status.CANCELLED, "closed");
    });
  }

  /** A second connection to the same member, on the same sign-in. */
  another(signal: AbortSignal): Promise<EtcdConnection> {
    return EtcdConnection.dial(this.endpoint, this.access, this.answerMs, signal, this.session);
  }

  /** A linearizable read. It fails on a member that has lost its quorum. */
  async range(request: IRangeRequest, patienceMs: number): Promise<RangeReply> {
    const read = () => this.call(patienceMs, () => this.client.kv.range(request));
    try {
      return await read();
    } catch (error) {
      if (!isStaleToken(error)) throw error;
      await this.authenticate();
      return read();
    }
  }

  status() {
    return this.askItself(() => this.client.maintenance.status());
  }

  async members() {
    return (await this.askItself(() => this.client.cluster.memberList({}))).members;
  }

  /** Signs in only if it must: most versions do not ask for that, and it takes a quorum. */
  private async askItself<Reply>(send: () => Promise<Reply>): Promise<Reply> {
    try {
      return await this.call(this.answerMs, send);
    } catch (error) {
      const isRefused = error instanceof Refused && error.reason !== "tls";
      if (!(isRefused || isStaleToken(error)) || this.access.username === undefined) throw error;
      await this.authenticate().catch((cause: unknown) => {
        // The member has answered, so it is not down.
        throw new Refused("credentials", messageOf(cause));
      });
      return this.call(this.answerMs, send);
    }
  }

  /** The raw stream. `etcd3`'s own watcher loses events on a reconnect, and hides compaction. */
  async *watch(request: IWatchCreateRequest): AsyncGenerator<WatchReply> {
    this.signal.throwIfAborted();
    try {
      const stream = await this.client.watchClient.watch();
      stream.write({ create_request: request });
      yield* stream as unknown as AsyncIterable<WatchReply>;
    } catch (error) {
      throw etcdError(error);
    }
  }

  /** Done here because `etcd3` leaks a connection for each sign-in. */
  private async authenticate(): Promise<void> {
    const { username: name, password } = this.access;
    if (name === undefined) return;
    this.session.token = undefined;
    try {
      const reply = await this.call(this.answerMs, () =>
        this.client.auth.authenticate({ name, password }),
      );
      this.session.token = reply.token;
    } catch (error) {
      // etcd's own client also goes on without a token.
      if (!messageOf(error).includes("authentication is not enabled")) throw error;
    }
  }

  /** A deadline would fail a large answer on a slow link for ever, so only silence is timed. */
  private async call<Reply>(patienceMs: number, send: () => Promise<Reply>): Promise<Reply> {
    this.signal.throwIfAborted();
    let timer: NodeJS.Timeout | undefined;
    const silence = new Promise<never>((_, reject) => {
      let heard = { bytes: this.bytesRead(), silentMs: 0 };
      timer = setInterval(() => {
        const bytes = this.bytesRead();
        heard = { bytes, silentMs: bytes > heard.bytes ? 0 : heard.silentMs + POLL_MS };
        if (heard.silentMs >= patienceMs)
          reject(new Error(`no answer within ${patienceMs / 1000} s`));
      }, POLL_MS);
    });
    try {
      return await Promise.race([send(), silence]);
    } catch (error) {
      throw etcdError(error);
    } finally {
      clearInterval(timer);
    }
  }

  private readonly intercept: grpc.Interceptor = (options, next) => {
    const call = new grpc.InterceptingCall(next(options), {
      start: (metadata, _listener, proceed) => {
        // Without it, a member that is cut off from its leader keeps a watch open and silent.
        if (!ASKED_OF_ITSELF.test(options.method_definition.path))
          metadata.set("hasleader", "true");
        if (this.session.token !== undefined) metadata.set("token", this.session.token);
        this.calls.add(call);
        proceed(metadata, {
          onReceiveStatus: (status, pass) => {
            this.calls.delete(call);
            // On these exact words `etcd3` repeats the call at once, with the same token, for ever.
            // No option turns that off, which is why its version is pinned.
            const details = status.details.replace("etcdserver: invalid auth", "invalid auth");
            pass({ ...status, details });
          },
        });
      },
    });
    return call;
  };
}

/** Far more than the answers to liveness reads, which share the connection. */
export const LEAST_BYTES = 2048;
const LEAST_POLLS = 2;

/**
 * A catch-up batch is one message, which on a slow link takes long enough to pass for quiet. This
 * calls `receiving` for as long as bytes come in and no reply does. Call its result on each reply.
 */
export function noticeLongReplies(
  connection: EtcdConnection,
  receiving: () => void,
  signal: AbortSignal,
): () => void {
  let bytesAtReply = connection.bytesRead();
  let bytesAtPoll = bytesAtReply;
  let polls = 0;
  every(POLL_MS, signal, () => {
    const bytes = connection.bytesRead();
    if (bytes - Math.max(bytesAtPoll, bytesAtReply) >= LEAST_BYTES) polls += 1;
    bytesAtPoll = bytes;
    if (polls >= LEAST_POLLS) receiving();
  });
  return () => {
    bytesAtReply = connection.bytesRead();
    polls = 0;
  };
}

const REFUSALS: [RegExp, Refused["reason"]][] = [
  [/authentication failed|user name is empty|user name not found/, "credentials"],
  [/permission denied/, "permission"],
  [/certificate|SSL routines|\bTLS\b.*(alert|handshake)/i, "tls"],
];

const ADVICE: [RegExp, string][] = [
  [
    /^Protocol error$|^Received HTTP status code 40[045]|^unknown service etcdserverpb/,
    "It answers, but not as etcd. Use etcd's client port, which is 2379 by default",
  ],
  [/does not match certificate's/, "Set tls.sni to a name that the certificate has"],
];

/** Whether authenticating again would cure this error. */
function isStaleToken(error: unknown): boolean {
  return /invalid auth token|revision of auth store is old/.test(messageOf(error));
}

export function isCompacted(error: unknown): boolean {
  return messageOf(error).includes("required revision has been compacted");
}

/** Keeps etcd's own words, without the framing that gRPC puts round them. */
export function etcdError(error: unknown): Error {
  const message = messageOf(error)
    .replace(/^\d+ [A-Z_]+: /, "")
    .replace(/^rpc error: code = \w+ desc = /, "")
    .replace(/^No connection established\. Last error: (Error: )?/, "")
    .replace(/\.? Resolution note: *$/, "")
    .replace(/ \(\d{4}-\d\d-\d\dT[\d:.]+Z\)/, "")
    .trim();
  const refusal = REFUSALS.find(([pattern]) => pattern.test(message));
  const advice = ADVICE.find(([pattern]) => pattern.test(message))?.[1];
  const text = advice ? `${message}. ${advice}` : message;
  return refusal ? new Refused(refusal[1], text) : new Error(text);
}

function withOurDecoder(call: grpc.CallProperties<unknown, object>) {
  const method = call.methodDefinition;
  const responseDeserialize = replyDecoder(method.path, method.responseDeserialize);
  return { ...call, methodDefinition: { ...method, responseDeserialize } };
}
