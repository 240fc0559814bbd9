import type { IncomingMessage } from "node:http";
import { Refused } from "../watch/source";

export interface RequestOptions {
  /** Aborting it ends the request at any stage, and destroys the socket. */
  signal: AbortSignal;
  /** `application/json` unless given. */
  accept?: string;
  /** Lets the server compress the body, which must then be read with `bodyOf`. */
  gzip?: boolean;
  /** A SelfSubjectAccessReview as JSON. It changes nothing, and is the one thing sent by POST. */
  review?: string;
  /** Dial anew and close afterwards, where a kept-alive connection would hide a change. */
  newConnection?: boolean;
}

/** One API server with its credentials. It can only read. */
export interface KubeApi {
  /** The server's URL without credentials, once the kubeconfig has been read. */
  readonly server: string | undefined;
  /** The client that this one only wraps, and whose discovery it shares. */
  readonly wraps?: KubeApi;
  /**
   * Resolves with the response's head, whatever its status; the caller reads or destroys the body.
   * A 401 makes the next request load its credentials again. Rejects with `Refused` when there are
   * no usable credentials or the server's certificate is not trusted.
   */
  get(path: string, options: RequestOptions): Promise<IncomingMessage>;
  /** Closes kept-alive connections. */
  close(): void;
}

/**
 * There are no credentials to send. `cause` is for a failed read or request, by which the observer
 * tells our own shortage of descriptors from broken credentials. A parser's error would quote secrets.
 */
export function unusable(message: string, cause?: unknown): Refused {
  const error = new Refused("credentials", message);
  return cause === undefined ? error : Object.assign(error, { cause });
}

/** The kubeconfig, or a file that it names, is missing or of no use. No server has refused us. */
export class Misconfigured extends Refused {
  constructor(message: string) {
    super("credentials", message);
  }
}
