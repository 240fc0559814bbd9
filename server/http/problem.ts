import { STATUS_CODES } from "node:http";
import type { z } from "zod";

/** An error that is answered as `application/problem+json`. */
export class Problem extends Error {
  constructor(
    readonly status: number,
    detail: string,
  ) {
    super(detail);
  }

  toResponse(): Response {
    const { status, message: detail } = this;
    const body = JSON.stringify({ title: STATUS_CODES[status], status, detail });
    return new Response(body, { status, headers: { "content-type": "application/problem+json" } });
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
