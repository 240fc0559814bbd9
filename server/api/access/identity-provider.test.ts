import { expect, test, vi } from "vitest";
import { behindProxy } from "@/test/behind-proxy";
import { IdentityProvider } from "./identity-provider";

test("the provider is reached through HTTPS_PROXY unless NO_PROXY covers it, and a refusal is named", async () => {
  const { port, tunnels, address } = await behindProxy("id.test", (_, response) => {
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ issuer, authorization_endpoint: `${issuer}/auth` }));
  });
  const issuer = `https://id.test:${port}`;
  const provider = new IdentityProvider({ issuer, clientId: "watchglass" });
  const challenge = { state: "s", nonce: "n", verifier: "v" };
  const setOut = () => provider.authorizationUrl("https://ops.test/back", challenge, false);

  expect(await setOut()).toContain(`${issuer}/auth?`);
  vi.stubEnv("NO_PROXY", "id.test");
  expect(await setOut()).toContain(`${issuer}/auth?`);
  expect(tunnels).toEqual([`id.test:${port}`]);

  vi.stubEnv("NO_PROXY", "");
  vi.stubEnv("HTTPS_PROXY", address);
  await expect(setOut()).rejects.toThrow("refused with HTTP 407, by way of the proxy");
  vi.stubEnv("HTTPS_PROXY", `htp://me:s3cret@${address}`);
  await expect(setOut()).rejects.toThrow("cannot be reached: HTTPS_PROXY is not an http://");
});
