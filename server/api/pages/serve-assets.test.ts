import { mkdirSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { once } from "node:events";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { scratchForTest } from "@/test/scratch-for-test";
import { serveAssets } from "./serve-assets";

const script = 'console.log("é");'.repeat(100);
const font = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));

async function serve() {
  const root = scratchForTest();
  const folder = join(root, "static");
  mkdirSync(join(folder, "chunks"), { recursive: true });
  writeFileSync(join(folder, "chunks", "a.js"), script);
  writeFileSync(join(folder, "a.woff2"), font);
  writeFileSync(join(root, "outside.js"), "");
  const server = createServer(serveAssets(folder, (_, response) => response.writeHead(404).end()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());

  return async (name, encodings = "gzip, br", method = "GET") => {
    const headers = { "accept-encoding": encodings };
    const where = { host: "127.0.0.1", port: server.address().port, path: `/_next/static/${name}` };
    const [response] = await once(request({ ...where, method, headers }).end(), "response");
    return { status: response.statusCode, headers: response.headers, body: await buffer(response) };
  };
}

test("a script is compressed for a client that takes gzip, and may be kept for good", async () => {
  const { headers, body } = await (await serve())("chunks/a.js");
  expect(gunzipSync(body).toString()).toBe(script);
  expect(headers).toMatchObject({
    "content-type": "text/javascript; charset=utf-8",
    "content-encoding": "gzip",
    "cache-control": expect.stringContaining("immutable"),
    vary: "accept-encoding",
  });
});

test.each(["", "br", "br, gzip;q=0"])("a client that takes %j gets it plain", async (encodings) => {
  const { headers, body } = await (await serve())("chunks/a.js", encodings);
  expect(body.toString()).toBe(script);
  expect(headers["content-encoding"]).toBeUndefined();
});

test("a font is sent as it is, and HEAD gives its length alone", async () => {
  const ask = await serve();
  expect(await ask("a.woff2")).toMatchObject({
    headers: { "content-type": "font/woff2" },
    body: font,
  });
  const head = await ask("a.woff2", "gzip", "HEAD");
  expect([head.headers["content-length"], head.body.length]).toEqual(["256", 0]);
});

test.each(["chunks", "chunks/b.js", "../outside.js"])("%s is passed on", async (name) => {
  expect((await (await serve())(name)).status).toBe(404);
});
