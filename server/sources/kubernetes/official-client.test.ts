import { expect, test, vi } from "vitest";
import { z } from "zod";
import { callJson } from "./responses";

const options = { signal: new AbortController().signal, patienceMs: 60_000 };
const recording = () => ({ get: vi.fn(() => Promise.reject(new Error("sent"))) });

test("a name stays one part of the path, whatever is in it", async () => {
  const api = recording();
  const call = ({ core }) => core.readNamespacedSecret("a/../b?c$&", "shop");
  await expect(callJson(api, call, z.unknown(), options)).rejects.toThrow("sent");
  expect(api.get.mock.calls[0][0]).toBe("/api/v1/namespaces/shop/secrets/a%2F..%2Fb%3Fc%24%26");
});

test("a call that would write is not sent", async () => {
  const api = recording();
  const call = ({ core }) => core.createNamespace({ metadata: { name: "a" } });
  await expect(callJson(api, call, z.unknown(), options)).rejects.toThrow("only reads");
  expect(api.get).not.toHaveBeenCalled();
});
