import { expect, test } from "vitest";
import { ObjectCache } from "./object-cache";

test("an object is found by its key, however many earlier keys contain that", () => {
  const cache = new ObjectCache();
  const keys = [...Array.from({ length: 300 }, (_, index) => `gpu-n1-${index}`), "n1"];
  cache.replace(keys.map((key) => ({ key, revision: "1", identity: key })));

  expect(cache.page({ key: "n1", limit: 200 })).toMatchObject({
    objects: [{ key: "n1" }],
    total: 1,
    more: false,
  });
  expect(cache.page({ key: "gpu-n1", limit: 200 })).toMatchObject({ objects: [], total: 0 });
});
