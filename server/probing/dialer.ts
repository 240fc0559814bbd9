import type { X509Certificate } from "node:crypto";
import { connect as connectTcp, isIP, type OnReadOpts, type Socket } from "node:net";
import {
  checkServerIdentity,
  connect as connectTls,
  createSecureContext,
  type ConnectionOptions,
  type SecureContext,
  TLSSocket,
} from "node:tls";
import { outcomeOfStatus, type Outcome } from "@/lib/kinds/node/checker";
import type { CheckSpec } from "@/lib/kinds/node/node";
import { failureReason, HUNG_UP } from "../util/errors";
import type { ProbeTarget } from "./plan-upstream";

/** The timeout is for each operation, so a peer that drips bytes needs a bound on the whole. */
export const TIMEOUTS_PER_PROBE = 5;
const MAX_LINE_BYTES = 8192;
const MOST_SPARE = 256;
const STATUS_LINE = /^HTTP\/\d+\.\d+[ \t\v\f]+(\d+)/i;

export type ProbeResult =
  | { kind: "connected" }
  | { kind: "status"; status: number }
  /** Named after the counter that they feed. */
  | { kind: "http" | "tcp" | "timeout"; reason: string; error?: unknown; unreached?: boolean };

/**
 * Probes `target` at the address `ip`. A signal serves one probe at a time, and after an abort the
 * result means nothing.
 */
export type Probe = (
  target: ProbeTarget,
  ip: string,
  signal: AbortSignal,
  onCertificate?: (certificate: X509Certificate) => void,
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

  /** `ca` replaces the authorities that Node trusts. */
  constructor(private readonly ca?: string) {}

  readonly probe: Probe = (target, ip, signal, onCertificate) =>
    converse(target, signal, onCertificate, () => {
      const { port, tls } = target;
      const wire = tls ? this.connectTls(ip, port, tls) : this.connectTcp(ip, port);
      this.openSockets += 1;
      return wire;
    });

  private connectTcp(host: string, port: number): Wire {
    const spare = this.spare.pop();
    spare?.socket.connect({ host, port });
    return spare ?? this.counted(new Wire((onread) => connectTcp({ host, port, onread })));
  }

  private connectTls(host: string, port: number, tls: NonNullable<ProbeTarget["tls"]>): Wire {
    const options: ConnectionOptions = {
      secureContext: (this.secureContext ??= createSecureContext({ ca: this.ca })),
      // SNI may not be an address.
      servername: isIP(tls.name) ? undefined : tls.name,
      rejectUnauthorized: tls.verify,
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
  onCertificate: Parameters<Probe>[3],
  connect: () => Wire,
): Promise<ProbeResult> {
  const { timeoutMs, request, tls } = target;
  return new Promise((resolve) => {
    let phase: Phase = "connect";
    let received = "";
    let steps = 0;
    const line = lineOf(signal);
    let whole: NodeJS.Timeout | undefined;
    const startedAt = performance.now();
    const wire = connect();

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
      wire.hangUp(!tls && (result.kind === "status" || result.kind === "connected"));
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
      wire.socket.write(request);
    }

    function read(text: string): boolean {
      received += text.slice(0, MAX_LINE_BYTES - received.length);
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
    wire.caller = {
      connected: tls ? () => step("handshake") : send,
      secured() {
        const { socket } = wire;
        const certificate = socket instanceof TLSSocket && socket.getPeerX509Certificate();
        if (certificate) onCertificate?.(certificate);
        send();
      },
      read,
      failed: (error) => finish(failure(error)),
      ended: hangUp,
    };
  });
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

/** The counter that a result feeds, and the result in words. */
export function judge(result: ProbeResult, check: CheckSpec): { outcome: Outcome; reason: string } {
  switch (result.kind) {
    case "connected":
      return { outcome: "success", reason: "accepting connections" };
    case "status": {
      const outcome = outcomeOfStatus(result.status, check);
      const warning = outcome === "ignored" ? " (in neither status list)" : "";
      return { outcome, reason: `HTTP ${result.status}${warning}` };
    }
    case "http":
    case "tcp":
    case "timeout":
      return { outcome: result.kind, reason: result.reason };
  }
}

/** All sockets read into this, and what is needed of it is copied out at once. */
const scratch = Buffer.allocUnsafe(8192);

/** Whoever is using a socket. */
interface Caller {
  connected(): void;
  /** After the TLS handshake. */
  secured(): void;
  /** Gives whether to read on. */
  read(text: string): boolean;
  failed(error: unknown): void;
  ended(): void;
}

/** A socket and its listeners, which can serve one connection after another. */
class Wire {
  readonly socket: Socket;
  caller: Caller | undefined;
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
