import { constants, deflateRawSync } from "node:zlib";
import type { Server, Socket } from "socket.io";
import { WebSocketServer, type ServerOptions } from "ws";

/** Less than this fits in a TCP packet either way. */
const LEAST_LENGTH = 1024;
/** The last frame of a message, compressed, and text (RFC 6455 and RFC 7692). */
const FIRST_BYTE = 0b1100_0001;
/** Engine.IO's packet type for a message. */
const MESSAGE = "4";

/**
 * Agrees to permessage-deflate, with each message standing alone, but compresses nothing. It is not
 * set through Engine.IO's own option, since Engine.IO would then ignore ready frames.
 */
export class DeflatingServer extends WebSocketServer {
  constructor(options: ServerOptions) {
    super({
      ...options,
      perMessageDeflate: { serverNoContextTakeover: true, threshold: Infinity },
    });
  }
}

interface Packet {
  type: string;
  data?: unknown;
  /** One object for all the packets of a broadcast. */
  options?: object;
}

/**
 * Compresses each large WebSocket message once, however many browsers get it. Left to itself, ws
 * would copy and compress a snapshot of megabytes again for each of them.
 *
 * No public API of socket.io, Engine.IO or ws sends a frame that is already compressed. So this uses
 * `wsPreEncodedFrame`, which is private to them, and package.json pins each of them exactly.
 */
export function compressOnce(io: Server): void {
  const frames = new WeakMap<object, Buffer[]>();

  io.on("connection", (socket) => {
    if (!canInflate(socket)) return;
    socket.conn.on("packetCreate", (packet: Packet) => {
      const { type, data, options = {} } = packet;
      if (type !== "message" || typeof data !== "string" || data.length < LEAST_LENGTH) return;
      const frame = frames.get(options) ?? compressedFrame(MESSAGE + data);
      frames.set(options, frame);
      packet.options = { ...options, wsPreEncodedFrame: frame };
    });
  });
}

/** Long polling has HTTP's own compression. */
function canInflate({ handshake: { query, headers } }: Socket): boolean {
  const offers = headers["sec-websocket-extensions"] ?? "";
  const isOffered = /(^|,)\s*permessage-deflate\s*($|[;,])/.test(offers);
  return query.transport === "websocket" && isOffered && !offers.includes("server_max_window_bits");
}

function compressedFrame(text: string): Buffer[] {
  const options = { level: constants.Z_BEST_SPEED, finishFlush: constants.Z_SYNC_FLUSH };
  // A flush always ends in the same four bytes, which the receiver puts back.
  const payload = deflateRawSync(text, options).subarray(0, -4);
  return [frameHeader(payload.length), payload];
}

function frameHeader(length: number): Buffer {
  if (length < 126) return Buffer.of(FIRST_BYTE, length);
  const [marker, lengthBytes] = length < 2 ** 16 ? [126, 2] : [127, 8];
  const wide = Buffer.alloc(8);
  wide.writeBigUInt64BE(BigInt(length));
  return Buffer.concat([Buffer.of(FIRST_BYTE, marker), wide.subarray(-lengthBytes)]);
}
