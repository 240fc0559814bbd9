import { expect, test } from "vitest";
import { redactSecrets } from "./redact-secrets";

test.each([
  [
    "dial postgres://app:p@ss@db:5432/shop failed",
    "dial postgres://[redacted]@db:5432/shop failed",
  ],
  ["GET /v1?token=abc&page=2", "GET /v1?token=[redacted]&page=2"],
  ["DB_PASSWORD=hunter exited", "DB_PASSWORD=[redacted] exited"],
  ['{"apiKey": "two words", "a": 1}', '{"apiKey": [redacted], "a": 1}'],
  [String.raw`body "{\"secret\":\"abc\"}"`, 'body "{\\"secret\\":[redacted]}"'],
  ["password: hunter", "password: [redacted]"],
  ["token: s3cr3t was refused", "token: [redacted] was refused"],
  ["exec [db --password hunter] failed", "exec [db --password [redacted] failed"],
  ["Authorization: Basic YTpiYzpkZQ==", "Authorization: Basic [redacted]"],
  ["sent Bearer abcdefgh.ijk", "sent Bearer [redacted]"],
  ["got eyJhbGciOiJub25lIn0.eyJhIjoxfQ.c2ln back", "got [redacted] back"],
  [`key AKIA${"A".repeat(16)}, ghp_${"a".repeat(36)}`, "key [redacted], [redacted]"],
  [`value ${btoa("twenty-four bytes or more of it")}`, "value [redacted]"],
  ["-----BEGIN EC PRIVATE KEY-----\nabc\n-----END EC PRIVATE KEY----- bad", "[redacted] bad"],
  ["-----BEGIN PRIVATE KEY-----\ncut sho", "[redacted]"],
])("%j becomes %j", (text, redacted) => {
  expect(redactSecrets(text)).toBe(redacted);
});

test.each([
  'MountVolume.SetUp failed for volume "tls" : secret "shop-tls" not found',
  "failed to fetch token: connection refused",
  'Post "https://policy.system.svc:443/validate?timeout=10s": context deadline exceeded',
  `Back-off pulling image "example.com/shop@sha256:${"0a".repeat(32)}"`,
  "pod=web-5d4f8c7b9-x2x7k_shop(0b9c3f0e-6c53-4c0a-9d55-1f0d2f7a3b11)",
  "ContainersNotReadyBecauseOfSomethingLong",
])("%j is left as it is", (text) => {
  expect(redactSecrets(text)).toBe(text);
});
