import { z } from "zod";
import { appPath } from "../navigation/app-path";

/** A connection that has gone silent would otherwise leave an old list on screen for minutes. */
const TIMEOUT_MS = 5000;

const problem = z.object({ title: z.string(), detail: z.string().optional() });

/** Reads from the HTTP API. A failure is thrown in the server's own words, where it gave any. */
export async function fetchApi<Answer>(
  route: string,
  params: Record<string, string | number | undefined>,
  signal: AbortSignal,
): Promise<Answer> {
  const response = await fetch(appPath(`/api/v1/${route}`, params), {
    signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
    // Otherwise Chromium queues a request behind an earlier one for the same address.
    cache: "no-store",
  }).catch((cause: unknown) => {
    throw new Error("The Watchglass server cannot be reached.", { cause });
  });
  if (response.ok) return (await response.json()) as Answer;

  const { data } = problem.safeParse(await response.json().catch(() => undefined));
  throw new Error(data?.detail ?? data?.title ?? `The server answered ${response.status}.`);
}
