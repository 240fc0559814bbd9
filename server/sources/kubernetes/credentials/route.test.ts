import { expect, test } from "vitest";
import { environmentProxy } from "./route";

const proxy = "http://proxy.test:3128";

test.each([
  ["https://api.test", { HTTPS_PROXY: "proxy.test:3128" }, proxy],
  ["https://api.test", { HTTPS_PROXY: "", https_proxy: proxy }, proxy],
  ["https://api.test", { HTTP_PROXY: proxy }, undefined],
  ["http://api.test", { HTTP_PROXY: proxy }, proxy],
  ["https://127.0.0.1:6443", { HTTPS_PROXY: proxy }, undefined],
  ["https://localhost", { HTTPS_PROXY: proxy }, undefined],
])("%s under %j goes through %s", (server, env, expected) => {
  expect(environmentProxy(server, env)).toBe(expected);
});

test.each([
  ["*", "api.test", true],
  ["a.test, Corp.test", "api.corp.test", true],
  ["corp.test", "corp.test", true],
  ["corp.test", "megacorp.test", false],
  [".corp.test", "corp.test", false],
  ["*.corp.test", "api.corp.test", true],
  ["api.test:443", "api.test", true],
  ["api.test:443", "api.test:6443", false],
  ["192.0.2.0/24", "192.0.2.7:6443", true],
  ["192.0.2.0/99,192.0.2.8,", "192.0.2.7", false],
  ["2001:db8::/32", "[2001:db8::1]", true],
  ["[2001:db8::1]:443", "[2001:db8::1]", true],
])("with NO_PROXY=%s, %s is dialled directly: %s", (NO_PROXY, host, direct) => {
  const chosen = environmentProxy(`https://${host}`, { HTTPS_PROXY: proxy, NO_PROXY });
  expect(chosen).toBe(direct ? undefined : proxy);
});

test("a proxy that is not a URL is refused by its variable's name alone", () => {
  expect(() => environmentProxy("https://api.test", { HTTPS_PROXY: "ftp://u:hunter2@a" })).toThrow(
    /^HTTPS_PROXY is not an http:\/\/, https:\/\/ or socks5:\/\/ URL$/,
  );
});
