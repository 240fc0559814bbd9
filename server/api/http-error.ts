import { STATUS_CODES, type ServerResponse } from "node:http";
import type { z } from "zod";
import { messageOf, Refusal, type RefusalReason } from "../util/errors";

const STATUSES: Record<RefusalReason, number> = {
  invalid: 400,
  forbidden: 403,
  "not-found": 404,
  "read-only": 405,
  conflict: 409,
  "too-large": 413,
  busy: 429,
  unavailable: 503,
};

/** An error that is answered as `application/problem+json`. */
export class HttpError extends Error {
  constructor(
    readonly status: number,
    detail: string,
    readonly headers: Record<string, string> = {},
  ) {
    super(detail);
  }

  static from(error: unknown): HttpError {
    if (error instanceof HttpError) return error;
    return new HttpError(error instanceof Refusal ? STATUSES[error.reason] : 500, messageOf(error));
  }

  toResponse(): Response {
    const { status, headers, body } = this.parts();
    return new Response(body, { status, headers });
  }

  send(response: ServerResponse): void {
    const { status, headers, body } = this.parts();
    response.writeHead(status, headers).end(body);
  }

  private parts() {
    const { status, message: detail } = this;
    const headers = { "content-type": "application/problem+json", "cache-control": "no-store" };
    const body = JSON.stringify({ title: STATUS_CODES[status], status, detail });
    return { status, headers: { ...headers, ...this.headers }, body };
  }
}

/** Parses a query or a body, or answers 400 with each field that is wrong and why. */
export function parseInput<Input>(schema: z.ZodType<Input>, input: unknown): Input {
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(({ path, message }) =>
    `${path.join(".")} ${message}`.trim(),
  );
  throw new HttpError(400, faults.join("; "));
}
