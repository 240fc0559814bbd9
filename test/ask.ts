import { request } from "node:http";
import { text } from "node:stream/consumers";
import { io } from "socket.io-client";
import { onTestFinished } from "vitest";
import { parseJson } from "@/server/util/parse";

/** Unlike `fetch`, it sends the path and every header exactly as they are given. */
export async function ask({ url }, line, { body, from, ...headers } = {}) {
  const [method, path] = line.split(" ");
  const { hostname, port, pathname } = new URL(url);
  const target = { hostname, port, path: pathname.replace(/\/$/, "") + path, localAddress: from };
  const response = await new Promise((resolve, reject) =>
    request({ ...target, method, headers, agent: false }, resolve)
      .on("error", reject)
      .end(body && JSON.stringify(body)),
  );
  const answer = await text(response);
  return {
    status: response.statusCode,
    headers: response.headers,
    body: parseJson(answer) ?? answer,
  };
}

/** The socket once it has its snapshot, or nothing if it was refused. */
export function askSocket({ url }, extraHeaders = {}, options = {}) {
  const { origin, pathname } = new URL(url);
  const path = `${pathname.replace(/\/$/, "")}/socket.io`;
  const socket = io(origin, {
    path,
    extraHeaders,
    reconnection: false,
    forceNew: true,
    ...options,
  });
  onTestFinished(() => void socket.close());
  // More can arrive with the snapshot, before the caller can listen.
  const heard = [];
  socket.onAny((...message) => heard.push(message));
  return new Promise((resolve) =>
    socket
      .once("snapshot", (snapshot) => resolve(Object.assign(socket, { snapshot, heard })))
      .once("connect_error", () => resolve(undefined)),
  );
}
