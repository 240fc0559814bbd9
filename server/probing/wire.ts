import type { OnReadOpts, Socket } from "node:net";

/** All sockets read into this, and what is needed of it is copied out at once. */
const scratch = Buffer.allocUnsafe(8192);

/** Whoever is using a socket. */
export interface Caller {
  connected(): void;
  /** After the TLS handshake. */
  secured(): void;
  /** Gives whether to read on. */
  read(text: string): boolean;
  failed(error: unknown): void;
  ended(): void;
}

/** A socket and its listeners, which can serve one connection after another. */
export class Wire {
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
