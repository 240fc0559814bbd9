import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { askingTwice, MAX_DOUBTS } from "./asking-twice";

/** A real server cannot be held in the moment before it has loaded its RBAC rules. */
function forbidding(readyzStatus, readyz) {
  const get = async (path) =>
    Object.assign(Readable.from([readyz]), { statusCode: path === "/readyz" ? readyzStatus : 403 });
  const api = askingTwice({ get });
  return () => api.get("/api/v1/pods", { signal: new AbortController().signal });
}

test("a 403 from a server that is still starting is trouble that passes", async () => {
  const get = forbidding(500, "[+]ping ok\n[-]poststarthook/rbac/bootstrap-roles failed");
  await expect(get()).rejects.toThrow("still starting");
});

test("a server that forbids even /readyz is taken to be starting, but not for ever", async () => {
  const get = forbidding(403, "forbidden");
  for (let i = 0; i < MAX_DOUBTS; i++) await expect(get()).rejects.toThrow("still starting");
  expect((await get()).statusCode).toBe(403);
});

test("a 403 from a server that is draining is a refusal", async () => {
  const get = forbidding(500, "[+]informer-sync ok\n[-]shutdown failed");
  expect((await get()).statusCode).toBe(403);
});
