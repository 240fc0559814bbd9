import type { IncomingMessage } from "node:http";
import { request } from "node:https";
import { text } from "node:stream/consumers";

interface RequestOptions {
  /** The default is JSON, or a JSON merge patch for PATCH. */
  contentType?: string;
  /** The default is the admin's. An empty one sends no credentials. */
  token?: string;
  signal?: AbortSignal;
}

interface ApiAnswer {
  status: number;
  /** Parsed when it is JSON, and otherwise the text. */
  body: unknown;
}

/** A string body is sent as it is, and any other as JSON. */
export type ApiRequest = (
  method: string,
  path: string,
  body?: unknown,
  options?: RequestOptions,
) => Promise<ApiAnswer>;

/** Each request has a connection of its own, so none is left over from before a restart. */
export function apiRequest(server: { url: string; ca: string; adminToken: string }): ApiRequest {
  return async (method, path, body, { contentType, token = server.adminToken, signal } = {}) => {
    const payload = typeof body === "string" || body === undefined ? body : JSON.stringify(body);
    const usualType = method === "PATCH" ? "application/merge-patch+json" : "application/json";
    const headers = {
      ...(token !== "" && { authorization: `Bearer ${token}` }),
      ...(payload !== undefined && {
        "content-type": contentType ?? usualType,
        "content-length": Buffer.byteLength(payload),
      }),
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(server.url + path, { method, headers, ca: server.ca, agent: false, signal }, resolve)
        .on("error", reject)
        .end(payload);
    });
    const answer = await text(response);
    const isJson = answer !== "" && response.headers["content-type"]?.includes("json");
    return { status: response.statusCode ?? 0, body: isJson ? JSON.parse(answer) : answer };
  };
}
