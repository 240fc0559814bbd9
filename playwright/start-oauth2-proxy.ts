import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { requireBinary } from "@/lab/binaries";
import { startProcess } from "@/lab/process";
import { scratchDir } from "@/server/util/folders";
import { CLIENT } from "@/test/start-provider";

/** Runs a real oauth2-proxy at `url`, on a config that lacks only its provider's settings. */
export async function startOauth2Proxy(config: string, url: string, issuer: string) {
  const dir = scratchDir("oauth2-proxy");
  const file = join(dir.path, "oauth2-proxy.cfg");
  writeFileSync(file, config);
  const flags = {
    config: file,
    "http-address": new URL(url).host,
    "redirect-url": `${url}/oauth2/callback`,
    provider: "oidc",
    "oidc-issuer-url": issuer,
    "client-id": CLIENT.clientId,
    "client-secret": CLIENT.clientSecret,
    "code-challenge-method": "S256",
    scope: "openid email groups",
    "email-domain": "*",
    "skip-provider-button": "true",
    "cookie-secret": "only-for-tests-0123456789abcdef!",
    "cookie-secure": "false",
  };
  const proxy = await startProcess({
    binary: requireBinary("oauth2-proxy"),
    args: Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
    isReady: async () => (await fetch(`${url}/ping`)).ok,
  });
  return {
    async stop() {
      await proxy.kill();
      await dir.remove();
    },
  };
}
