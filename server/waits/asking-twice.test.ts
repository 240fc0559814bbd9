import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { askingTwice } from "./asking-twice";

/** A real server cannot be held in the moment before it has loaded its RBAC rules. */
function getForbidden(readyz) {
  const get = async (path) =>
    Object.assign(Readable.from([readyz]), { statusCode: path === "/readyz" ? 500 : 403 });
  return askingTwice({ get }).get("/api/v1/pods", { signal: new AbortController().signal });
}

test("a 403 from a server that is still starting is trouble that passes", async () => {
  await expect(getForbidden("[+]ping ok\n[-]informer-sync failed")).rejects.toThrow(
    "still starting",
  );
});

test("a 403 from a server that is draining is a refusal", async () => {
  const response = await getForbidden("[+]informer-sync ok\n[-]shutdown failed");
  expect(response.statusCode).toBe(403);
});
