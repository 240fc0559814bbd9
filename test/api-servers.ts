import { inject } from "vitest";
import { apiClient, startApiServer } from "@/lab/api-server";
import { startEtcd } from "@/lab/etcd";
import { Teardown } from "@/lab/teardown";
// Unbundled, it is slow to load, and at the first request that would be a stall inside a test.
import "@/server/sources/kubernetes/official-client";

/**
 * The one API server that all test files share, at the same time. Work in a namespace that is named
 * for your file, and break only a link to it. It cannot be stopped, and its etcd is out of reach.
 * The users `first` and `second` stay without permissions; `authority.issueClient` makes others.
 */
export async function sharedApiServer() {
  const facts = await ask("/");
  const authority = { cert: facts.ca, issueClient: (user) => ask("/client", user) };
  return { ...facts, ...apiClient(facts), authority };
}

/**
 * An API server on an etcd of its own, for tests that restart or compact it, or that write or count
 * what has no namespace. A start costs seconds of CPU, so have one for the whole file if you can.
 */
export function ownApiServer(options = {}) {
  return Teardown.onFailure(async (teardown) => {
    const etcd = await teardown.keep(startEtcd());
    const server = await teardown.keep(startApiServer({ etcd, ...options }));
    return { ...server, etcd, stop: () => teardown.run() };
  });
}

async function ask(path, body = {}) {
  const init = { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(inject("sharedApiServer") + path, init);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}
