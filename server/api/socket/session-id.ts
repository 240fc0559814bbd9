import { randomBytes } from "node:crypto";

// A socket that polls is many requests, and a balancer may send each to another replica. So its id
// names the replica that holds it.

export function newSessionId(replica: string): string {
  return `${replica}~${randomBytes(15).toString("base64url")}`;
}

export function sessionOwner(target: string): string | undefined {
  const [id, ...others] = URL.parse(target, "http://host")?.searchParams.getAll("sid") ?? [];
  return others.length === 0 ? /^([^~]+)~/.exec(id ?? "")?.[1] : undefined;
}
