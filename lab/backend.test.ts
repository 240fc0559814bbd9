import { get } from "node:https";
import { expect, test } from "vitest";
import { stopAfterTest } from "@/test/stop-after-test";
import { startBackend } from "./backend";
import { createAuthority } from "./certificates";

test("a backend answers as it is told, dies, and comes back on its port", async () => {
  const backend = await stopAfterTest(startBackend());
  const ask = async () => (await fetch(`http://${backend.address}/`)).status;
  expect(await ask()).toBe(200);
  await backend.kill();
  await expect(ask()).rejects.toThrow();
  backend.status = 503;
  await backend.revive();
  expect([await ask(), backend.requests]).toEqual([503, 2]);
});

test.each([
  ["by default", {}, 200],
  ["past its end", { notAfter: new Date(Date.now() - 1000) }, "CERT_HAS_EXPIRED"],
  ["for another name", { names: ["shop.example.com"] }, "ERR_TLS_CERT_ALTNAME_INVALID"],
])("a client judges a certificate issued %s as it should", async (_, options, outcome) => {
  const authority = await createAuthority();
  const backend = await stopAfterTest(startBackend({ tls: await authority.issueServer(options) }));
  const result = await new Promise((resolve) =>
    get(`https://${backend.address}/`, { ca: authority.cert }, (response) =>
      resolve(response.resume().statusCode),
    ).on("error", (error) => resolve(error.code)),
  );
  expect(result).toBe(outcome);
});
