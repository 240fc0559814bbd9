import { z } from "zod";
import { capitalise } from "@/lib/util/format";
import { appPath, type Params } from "../address/paths";

/** A connection that has gone silent would otherwise leave an old list on screen for minutes. */
const TIMEOUT_MS = 5000;
/** An incident may have to be unpacked, an export packed, and a server of the lab started. */
const SLOW_TIMEOUT_MS = 180_000;
const SLOW_ROUTE = /^(incidents\/|lab\/|export$|timeline|card\/)/;

/** A moment of 50,000 nodes takes seconds to fold and judge. */
const FRAME_TIMEOUT_MS = 15_000;

const problem = z.object({ title: z.string(), detail: z.string().optional() });

/** No answer came, so the same request may yet succeed. */
export class Unreachable extends Error {}

/** The server answered, and said no. */
export class ErrorAnswer extends Error {
  constructor(
    readonly status: number,
    message: string,
    /** It did not come in our server's words, so something before the server gave it. */
    readonly isFromProxy = false,
  ) {
    super(message);
  }
}

/** Whether signing in would mend it. An embed token in the address wins over a sign-in. */
export function isSignedOut(error: Error): boolean {
  return error instanceof ErrorAnswer && error.status === 401 && !embedToken();
}

/** A framed card has no cookie, only the embed token in its address. */
function embedToken(): string | null {
  return new URLSearchParams(window.location.search).get("token");
}

/** A write that may or may not have been done. */
export class Unconfirmed extends Error {
  constructor(
    message: string,
    readonly isSafeToRepeat: boolean,
  ) {
    super(message);
  }
}

/** Reads from the HTTP API. A failure is thrown in the server's own words, where it gave any. */
export async function fetchApi<Answer>(
  route: string,
  params: Params,
  signal: AbortSignal,
): Promise<Answer> {
  return (await (await request(route, params, { signal })).json().catch(unreachable)) as Answer;
}

/** Writes to the HTTP API. A file is sent as it is, and any other body as JSON. See `useSend`. */
export async function sendApi<Answer = undefined>(
  method: "POST" | "PUT" | "DELETE",
  route: string,
  body?: object,
  key?: string,
): Promise<Answer> {
  const isFile = body instanceof Blob;
  const headers = {
    "content-type": isFile ? "application/gzip" : "application/json",
    ...(key !== undefined && { "idempotency-key": key }),
  };
  const init = { method, headers, body: isFile ? body : JSON.stringify(body) };
  try {
    const response = await request(route, {}, init);
    const answer: unknown =
      response.status === 204 ? undefined : await response.json().catch(unreachable);
    return answer as Answer;
  } catch (error) {
    if (error instanceof ErrorAnswer) {
      if (error.status === 500 && !error.isFromProxy) throw new Unconfirmed(error.message, false);
      // A proxy's 502 or 504 does not say whether the server got the request.
      if (error.status < 500 || !error.isFromProxy) throw error;
    }
    throw new Unconfirmed(
      "No answer came from the Watchglass server. Trying again will not do it twice, unless the server has restarted.",
      true,
    );
  }
}

/** Reads a file from the HTTP API, under the name that the server gives it. */
export async function fetchFile(route: string, params: Params): Promise<File> {
  const response = await request(route, params, {});
  const name = /filename="(.+)"/.exec(response.headers.get("content-disposition") ?? "")?.[1];
  return new File([await response.blob().catch(unreachable)], name ?? "download");
}

async function request(route: string, params: Params, init: RequestInit): Promise<Response> {
  const slow = init.body instanceof Blob || SLOW_ROUTE.test(route);
  const usualMs = route === "page" ? FRAME_TIMEOUT_MS : TIMEOUT_MS;
  const timeout = AbortSignal.timeout(slow ? SLOW_TIMEOUT_MS : usualMs);
  const headers = new Headers(init.headers);
  const token = embedToken();
  if (token) headers.set("authorization", `Bearer ${encodeURIComponent(token)}`);
  const response = await fetch(appPath(`/api/v1/${route}`, params), {
    ...init,
    headers,
    signal: init.signal ? AbortSignal.any([init.signal, timeout]) : timeout,
    // Otherwise Chromium queues a request behind an earlier one for the same address.
    cache: "no-store",
    redirect: "manual",
  }).catch(unreachable);
  if (response.ok) return response;
  // The API redirects nowhere, so this is a proxy that wants a sign-in.
  if (response.type === "opaqueredirect") throw new ErrorAnswer(401, "You are signed out.", true);

  const { status } = response;
  const { data } = problem.safeParse(await response.json().catch(() => undefined));
  throw new ErrorAnswer(
    status,
    data?.detail ?? data?.title ?? `The server answered ${status}.`,
    !data,
  );
}

/** An answer can also break off, or run out of time, after its headers. */
function unreachable(cause: unknown): never {
  throw new Unreachable("The Watchglass server cannot be reached.", { cause });
}

/** The server's refusals are clauses, and the browser's own are sentences. */
export function reasonOf({ message }: { message: string }): string {
  return capitalise(message).replace(/\.?$/, ".");
}
