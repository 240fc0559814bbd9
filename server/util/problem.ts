import { STATUS_CODES, type ServerResponse } from "node:http";
import type { z } from "zod";
import { messageOf } from "./message-of";

/** An error that is answered as `application/problem+json`. */
export class Problem extends Error {
  constructor(
    readonly status: number,
    detail: string,
    readonly headers: Record<string, string> = {},
  ) {
    super(detail);
  }

  static from(error: unknown): Problem {
    return error instanceof Problem ? error : new Problem(500, messageOf(error));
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
  throw new Problem(400, faults.join("; "));
}
