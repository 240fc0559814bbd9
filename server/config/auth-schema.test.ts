import { expect, test } from "vitest";
import { parseConfig } from "./parse-config";

const oidc = { mode: "oidc", issuer: "https://id.example.com", clientId: "watchglass" };
const proxy = { mode: "proxy", trustedProxies: "127.0.0.1" };
const parsed = (auth) => parseConfig({ auth }, { dir: "/" }).auth;

test.each([
  [{ mode: "oidc", clientId: "a" }, "auth.issuer: is required"],
  [{ ...oidc, clientId: undefined }, "auth.clientId: is required"],
  [{ ...oidc, clientId: 2 ** 60 }, "auth.clientId: must be in quotes"],
  [{ ...oidc, issuer: "id.example.com" }, "auth.issuer: must be an http"],
  [{ ...oidc, issuer: "http://id.example.com" }, "auth.issuer: must be an https:// URL"],
  [{ ...oidc, issuer: "https://id.example.com?a" }, "auth.issuer: must have no user, query"],
  [{ ...oidc, userHeader: "X-User" }, "does nothing unless auth.mode is proxy"],
  [{ ...proxy, clientId: "a" }, "does nothing unless auth.mode is oidc"],
  [{ ...proxy, editorGroups: ["cn=sre,ou=groups"] }, "auth.editorGroups[0]: has a comma"],
  [{ ...proxy, viewerGroups: "cn=sre,ou=groups" }, "split at its commas"],
  [{ ...oidc, editorGroups: ["CN=sre", "OU=groups"] }, "split at its commas"],
])("%j is refused by its cause", (auth, words) => {
  expect(() => parsed(auth)).toThrow(words);
});

test("an oidc config is taken as people write it", () => {
  expect(
    parsed({
      ...oidc,
      issuer: "https://id.example.com/ops/.well-known/openid-configuration",
      clientSecret: "",
      scopes: "email roles",
      editorGroups: ["cn=sre,ou=groups"],
    }),
  ).toMatchObject({
    issuer: "https://id.example.com/ops",
    clientSecret: undefined,
    scopes: ["email", "roles"],
    editorGroups: ["cn=sre,ou=groups"],
  });
});
