import { expect, test } from "vitest";
import { freePort } from "./free-port";

test("no port is given twice, although nothing listens on it yet", async () => {
  // Drawn at random, so many would hold about ten pairs.
  const ports = [];
  while (ports.length < 600) ports.push(await freePort());
  expect(new Set(ports).size).toBe(600);
});
