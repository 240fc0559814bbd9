import { connect as connectTcp, isIP, type OnReadOpts, type Socket } from "node:net";
import {
  checkServerIdentity,
  connect as connectTls,
  createSecureContext,
  type ConnectionOptions,
  type SecureContext,
  TLSSocket,
} from "node:tls";
import { CURVES } from "../util/address";
import { failureReason, HUNG_UP } from "../util/errors";
import type { Cancellation } from "./limits";
import type { ProbeTarget, Reply } from "./protocol";
import { TIMEOUTS_PER_PROBE } from "./timing";
import type { TlsSession } from "./tls-session";

const MAX_LINE_BYTES = 8192;
const MOST_SPARE = 256;
const STATUS_LINE = /^HTTP\/\d+\.\d+[ \t\v\f]+(\d+)/i;

export type ProbeResult = Reply & { error?: unknown };

/**
 * Probes `target` at the address `ip`. A signal serves one probe at a time, and after an abort the
 * result means nothing.
 */
export type Probe = (
  target: ProbeTarget,
  ip: string,
  signal: Cancellation,
  session?: TlsSession,
) => Promise<ProbeResult>;

/** The errors of a probe that got no connection: from the socket, and from DNS. */
const UNREACHED = new Set([
  ...["ECONNREFUSED", "ETIMEDOUT", "EHOSTUNREACH", "ENETUNREACH", "EADDRNOTAVAIL"],
  ...["ENOTFOUND", "ENODATA", "EAI_AGAIN", "EAI_FAIL"],
]);

export function failure(error: unknown): ProbeResult {
  const unreached = error instanceof Error && "code" in error && UNREACHED.has(String(error.code));
  return { kind: "tcp", reason: failureReason(error), error, unreached };
}

/** Makes each probe on a new connection, and reads the reply as APISIX's checker does. */
export class Dialer {
  openSockets = 0;
  /** Building one costs more than the handshake that uses it. */
  private secureContext: SecureContext | undefined;
  /** Closed, and ready to connect again. Building and collecting a socket is much of a probe's cost. */
  private readonly spare: Wire[] = [];

  /** `ca` replaces the authorities that Node trusts. `lostMs` is the `Observer`'s. */
  constructor(
    private readonly ca?: string,
    private readonly lostMs = () => 0,
  ) {}

  readonly probe: Probe = (target, ip, signal, session) =>
    new Promise((resolve) => {
      const { port, tls } = target;
      const wire = tls ? this.connectTls(ip, port, tls, session) : this.connectTcp(ip, port);
      this.openSockets += 1;
      wire.caller = new Conversation(wire, target, signal, session, this.lostMs, resolve);
    });

  private connectTcp(host: string, port: number): Wire {
    const spare = this.spare.pop();
    spare?.socket.connect({ host, port });
    return spare ?? this.counted(new Wire((onread) => connectTcp({ host, port, onread })));
  }

  private connectTls(
    host: string,
    port: number,
    tls: NonNullable<ProbeTarget["tls"]>,
    kept: TlsSession | undefined,
  ): Wire {
    const session = kept?.offer();
    const options: ConnectionOptions = {
      secureContext: (this.secureContext ??= createSecureContext({
        ca: this.ca,
        ecdhCurve: CURVES,
      })),
      session,
      // SNI may not be an address.
      servername: isIP(tls.name) ? undefined : tls.name,
      // A resumed session has no certificate to pass this, so then `secured` does the rejecting.
      rejectUnauthorized: tls.verify && !session,
      checkServerIdentity: (_host, certificate) => checkServerIdentity(tls.name, certificate),
    };
    return this.counted(
      new Wire((onread) => connectTls({ ...options, ...{ host, port, onread } })),
    );
  }

  private counted(wire: Wire): Wire {
    wire.socket.on("close", (hadError) => {
      this.openSockets -= 1;
      if (wire.isSound && !hadError && this.spare.length < MOST_SPARE) this.spare.push(wire);
    });
    return wire;
  }
}

type Phase = "connect" | "handshake" | "reply";

/** One probe, from its connection to its result. */
class Conversation {
  private phase: Phase = "connect";
  private received = "";
  private steps = 0;
  private extensions = 0;
  /** The time that was lost before it began, or has been made up for. */
  private accountedMs: number;
  private readonly operation: NodeJS.Timeout;
  private extension: NodeJS.Timeout | undefined;
  private whole: NodeJS.Timeout | undefined;
  private readonly startedAt = performance.now();

  constructor(
    private readonly wire: Wire,
    private readonly target: ProbeTarget,
    private readonly signal: Cancellation,
    private readonly session: TlsSession | undefined,
    private readonly lostMs: () => number,
    private readonly resolve: (result: ProbeResult) => void,
  ) {
    this.accountedMs = lostMs();
    this.operation = setTimeout(() => this.timeOut(), target.timeoutMs);
    signal.onabort = () => this.ended();
    if (session && wire.socket instanceof TLSSocket) this.listenForSession(wire.socket, session);
  }

  connected(): void {
    if (this.target.tls) this.step("handshake");
    else this.send();
  }

  /** After the TLS handshake, and before anything is sent. */
  secured(): void {
    const { socket } = this.wire;
    if (socket instanceof TLSSocket && !socket.isSessionReused()) {
      const mustVerify = this.target.tls?.verify !== false;
      if (mustVerify && !socket.authorized) {
        this.failed(Object.assign(new Error(), { code: socket.authorizationError }));
        return;
      }
      const certificate = socket.getPeerX509Certificate();
      if (certificate) this.session?.saw(certificate, mustVerify);
    }
    this.send();
  }

  /** Gives whether to read on. */
  read(text: string): boolean {
    this.received += text.slice(0, MAX_LINE_BYTES - this.received.length);
    const result = readStatusLine(this.received);
    if (result) {
      this.finish(result);
      return false;
    }
    this.step("reply");
    // Only a reply that comes in pieces can take more steps than the bound has timeouts.
    const limitMs = this.target.timeoutMs * TIMEOUTS_PER_PROBE;
    this.whole ??= setTimeout(
      () => this.finish({ kind: "timeout", reason: `no full answer within ${limitMs / 1000} s` }),
      Math.max(1, this.startedAt + limitMs - performance.now()),
    );
    return true;
  }

  failed(error: unknown): void {
    this.finish(failure(error));
  }

  ended(): void {
    this.finish({ kind: "tcp", reason: HUNG_UP });
  }

  private listenForSession(socket: TLSSocket, kept: TlsSession): void {
    socket.on("session", (session: Buffer) => {
      if (this.wire.caller === this) kept.keep(session);
    });
  }

  private send(): void {
    const { request } = this.target;
    if (request === undefined) {
      this.finish({ kind: "connected" });
      return;
    }
    this.step("reply");
    this.wire.socket.write(request);
  }

  private step(next: Phase): void {
    this.phase = next;
    this.steps += 1;
    this.operation.refresh();
    clearTimeout(this.extension);
  }

  /** Time that we lost was not the node's to answer in, so it gets that time back, within bounds. */
  private timeOut(): void {
    const { steps } = this;
    // Timers run before sockets are read, so an answer that came in time may still be waiting.
    setImmediate(() => {
      if (this.steps !== steps || this.wire.caller !== this) return;
      const { timeoutMs } = this.target;
      const owedMs = this.lostMs() - this.accountedMs;
      this.accountedMs += owedMs;
      if (owedMs > 0 && ++this.extensions < TIMEOUTS_PER_PROBE) {
        this.extension = setTimeout(() => this.timeOut(), Math.min(owedMs, timeoutMs));
      } else this.finish(silence(this.phase, timeoutMs));
    });
  }

  private finish(result: ProbeResult): void {
    clearTimeout(this.operation);
    clearTimeout(this.extension);
    clearTimeout(this.whole);
    this.signal.onabort = null;
    const isSound = result.kind === "status" || result.kind === "connected";
    if (!isSound) this.session?.forget();
    this.wire.hangUp(isSound && !this.target.tls);
    this.resolve(result);
  }
}

function silence(phase: Phase, timeoutMs: number): ProbeResult {
  const within = `within ${timeoutMs / 1000} s`;
  switch (phase) {
    case "connect":
      return { kind: "timeout", reason: `no connection ${within}`, unreached: true };
    case "handshake":
      // The gateway counts every failed handshake as a TCP failure, even one that timed out.
      return { kind: "tcp", reason: `no TLS handshake ${within}` };
    case "reply":
      return { kind: "timeout", reason: `no answer ${within}` };
  }
}

/** Undefined while the first line is incomplete. */
function readStatusLine(received: string): ProbeResult | undefined {
  const end = received.indexOf("\n");
  if (end < 0) {
    const tooLong = received.length >= MAX_LINE_BYTES;
    return tooLong ? { kind: "http", reason: "status line too long" } : undefined;
  }
  // nginx drops every CR of a line, wherever it stands.
  const status = Number(STATUS_LINE.exec(received.slice(0, end).replaceAll("\r", ""))?.[1] ?? 0);
  return status === 0
    ? { kind: "http", reason: "reply is not HTTP/1.x" }
    : { kind: "status", status };
}

/** All sockets read into this, and what is needed of it is copied out at once. */
const scratch = Buffer.allocUnsafe(8192);

/** A socket and its listeners, which can serve one connection after another. */
class Wire {
  readonly socket: Socket;
  caller: Conversation | undefined;
  /** Its last connection went as planned, and so left nothing behind that the next could meet. */
  isSound = false;

  /** `onread` passes by the socket's stream, and the buffer that it would allocate for each read. */
  constructor(make: (onread: OnReadOpts) => Socket) {
    const callback = (bytes: number) =>
      this.caller?.read(scratch.toString("latin1", 0, bytes)) ?? false;
    this.socket = make({ buffer: scratch, callback })
      .on("connect", () => this.caller?.connected())
      .on("secureConnect", () => this.caller?.secured())
      .on("error", (error) => this.caller?.failed(error))
      .on("end", () => this.caller?.ended());
  }

  hangUp(isSound: boolean): void {
    this.caller = undefined;
    this.isSound = isSound;
    this.socket.destroy();
  }
}
