import { connect as connectTcp, isIP, type OnReadOpts, type Socket } from "node:net";
import { checkServerIdentity, connect as connectTls, createSecureContext } from "node:tls";
import type { SecureContext } from "node:tls";
import { failureReason, HUNG_UP } from "./failure-reason";
import type { ProbeTarget } from "./probe-target";

/** The timeout is for each operation, so a peer that drips bytes needs a bound on the whole. */
export const TIMEOUTS_PER_PROBE = 5;
const MAX_LINE_BYTES = 8192;
/** All sockets read into this, and what is needed of it is copied out at once. */
const scratch = Buffer.allocUnsafe(MAX_LINE_BYTES);
const STATUS_LINE = /^HTTP\/\d+\.\d+[ \t\v\f]+(\d+)/i;

export type ProbeResult =
  | { kind: "connected" }
  | { kind: "status"; status: number }
  /** Named after the counter that they feed. */
  | { kind: "http" | "tcp" | "timeout"; reason: string; error?: unknown };

/**
 * Probes `target` at the address `ip`. A signal serves one probe at a time, and after an abort the
 * result means nothing.
 */
export type Probe = (target: ProbeTarget, ip: string, signal: AbortSignal) => Promise<ProbeResult>;

export function failure(error: unknown): ProbeResult {
  return { kind: "tcp", reason: failureReason(error), error };
}

/** Makes each probe on a new socket, and reads the reply as APISIX's checker does. */
export class Dialer {
  openSockets = 0;
  /** Building one costs more than the handshake that uses it. */
  private secureContext: SecureContext | undefined;

  /** `ca` replaces the authorities that Node trusts. */
  constructor(private readonly ca?: string) {}

  readonly probe: Probe = (target, ip, signal) =>
    converse(target, signal, (onread) => {
      const socket = this.connect(target, ip, onread);
      this.openSockets += 1;
      return socket.on("close", () => (this.openSockets -= 1));
    });

  /** `onread` passes by the socket's stream, and the buffer that it would allocate for each read. */
  private connect({ port, tls }: ProbeTarget, host: string, onread: OnReadOpts): Socket {
    const options = { host, port, onread };
    if (!tls) return connectTcp(options);
    return connectTls({
      ...options,
      secureContext: (this.secureContext ??= createSecureContext({ ca: this.ca })),
      // SNI may not be an address.
      servername: isIP(tls.name) ? undefined : tls.name,
      rejectUnauthorized: tls.verify,
      checkServerIdentity: (_host, certificate) => checkServerIdentity(tls.name, certificate),
    });
  }
}

interface Line {
  /** Ends the probe that is under way. */
  hangUp?: () => void;
}

const lines = new WeakMap<AbortSignal, Line>();

/** One listener for all of a signal's probes: one for each leaves garbage in the old generation. */
function lineOf(signal: AbortSignal): Line {
  const known = lines.get(signal);
  if (known) return known;
  const line: Line = {};
  lines.set(signal, line);
  signal.addEventListener("abort", () => line.hangUp?.());
  return line;
}

type Phase = "connect" | "handshake" | "reply";

function converse(
  target: ProbeTarget,
  signal: AbortSignal,
  connect: (onread: OnReadOpts) => Socket,
): Promise<ProbeResult> {
  const { timeoutMs, request, tls } = target;
  return new Promise((resolve) => {
    let phase: Phase = "connect";
    let received = "";
    let steps = 0;
    const line = lineOf(signal);
    let whole: NodeJS.Timeout | undefined;
    const startedAt = performance.now();
    const socket = connect({ buffer: scratch, callback: read });

    const operation = setTimeout(() => {
      // Timers run before sockets are read, so an answer that came in time may still be waiting.
      const before = steps;
      setImmediate(() => {
        if (steps === before) finish(silence(phase, timeoutMs));
      });
    }, timeoutMs);

    function finish(result: ProbeResult): void {
      clearTimeout(operation);
      clearTimeout(whole);
      if (line.hangUp === hangUp) line.hangUp = undefined;
      socket.destroy();
      resolve(result);
    }

    function hangUp(): void {
      finish({ kind: "tcp", reason: HUNG_UP });
    }

    function step(next: Phase): void {
      phase = next;
      steps += 1;
      operation.refresh();
    }

    function send(): void {
      if (request === undefined) {
        finish({ kind: "connected" });
        return;
      }
      step("reply");
      socket.write(request);
    }

    /** Gives whether to read on. */
    function read(bytes: number): boolean {
      received += scratch.toString("latin1", 0, Math.min(bytes, MAX_LINE_BYTES - received.length));
      const result = readStatusLine(received);
      if (result) {
        finish(result);
        return false;
      }
      step("reply");
      // Only a reply that comes in pieces can take more steps than the bound has timeouts.
      const limitMs = timeoutMs * TIMEOUTS_PER_PROBE;
      whole ??= setTimeout(finish, Math.max(1, startedAt + limitMs - performance.now()), {
        kind: "timeout",
        reason: `no full answer within ${limitMs / 1000} s`,
      });
      return true;
    }

    line.hangUp = hangUp;
    socket.on("error", (error) => finish(failure(error)));
    socket.on("end", hangUp);
    socket.on("connect", tls ? () => step("handshake") : send);
    if (tls) socket.on("secureConnect", send);
  });
}

function silence(phase: Phase, timeoutMs: number): ProbeResult {
  const within = `within ${timeoutMs / 1000} s`;
  switch (phase) {
    case "connect":
      return { kind: "timeout", reason: `no connection ${within}` };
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
