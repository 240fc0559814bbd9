import { openSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { shortageBehind } from "./shortage-behind";

vi.mock("node:fs", { spy: true });

test("a failed lookup is put down to a shortage of descriptors only while there is one", () => {
  const lookup = Object.assign(new Error(), { code: "EBUSY", syscall: "getaddrinfo" });
  const emfile = Object.assign(new Error(), { code: "EMFILE" });
  expect(shortageBehind(lookup)).toBe(lookup);
  openSync.mockImplementationOnce(() => {
    throw emfile;
  });
  expect(shortageBehind(lookup)).toBe(emfile);
});
