import type { CustomFetch } from "openid-client";
import { environmentProxy } from "@/server/sources/kubernetes/credentials/route";
import { requestOutbound, tunnelRefusal } from "@/server/sources/outbound";
import { failureReason, mebibytes, messageOf } from "@/server/util/errors";
import { readUpTo } from "@/server/util/parse";

const LONGEST_ANSWER = 2 ** 20;

/** It is a `TypeError`, as those of `fetch` are, so openid-client passes it on as it is. */
export class Unreached extends TypeError {}

/** `fetch` for openid-client, by way of `HTTPS_PROXY`. No redirect is followed. */
export const fetchProvider: CustomFetch = async (url, { method, headers, body, signal }) => {
  const proxy = proxyFor(url);
  try {
    const answer = await requestOutbound(url, {
      ...{ method, headers, proxy },
      signal: signal ?? new AbortController().signal,
      body: body ? await new Response(body as BodyInit).text() : undefined,
    });
    const { bytes, whole } = await readUpTo(answer, LONGEST_ANSWER);
    if (!whole) throw new Unreached(`its answer is over ${mebibytes(LONGEST_ANSWER)}`);
    const response = new Response(bytes.length > 0 ? bytes.toString() : undefined, {
      status: answer.statusCode,
      headers: Object.entries(answer.headers).map(([name, value]): [string, string] => [
        name,
        String(value),
      ]),
    });
    return Object.defineProperty(response, "url", { value: url });
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof Unreached) throw error;
    const way = proxy === undefined ? "" : ", by way of the proxy";
    throw new Unreached((tunnelRefusal(error) ?? failureReason(error)) + way);
  }
};

function proxyFor(url: string): string | undefined {
  try {
    return environmentProxy(url, process.env);
  } catch (error) {
    throw new Unreached(messageOf(error));
  }
}
