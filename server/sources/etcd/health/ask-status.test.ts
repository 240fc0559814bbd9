import { once } from "node:events";
import { createServer } from "node:net";
import { expect, test } from "vitest";
import { StatusAsker } from "./ask-status";

test("a member whose port is closed fails in the words of every other probe", async () => {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const address = `127.0.0.1:${server.address().port}`;
  await once(server.close(), "close");

  const asker = new StatusAsker(`http://${address}`, {}, new AbortController().signal);
  expect(await asker.ask()).toEqual({ address, is: "failed", error: "connection refused" });
});
