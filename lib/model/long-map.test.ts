import fc from "fast-check";
import { expect, test } from "vitest";
import { LongMap } from "./long-map";

const keys = ["a", "b", "c", "d", "e"];
const step = fc.record({
  act: fc.constantFrom("set", "set", "delete", "copy"),
  version: fc.nat(),
  key: fc.constantFrom(...keys),
});

test("every copy reads as a Map does, whatever is done to it and to the others", () => {
  fc.assert(
    fc.property(fc.array(step, { maxLength: 60, size: "max" }), (steps) => {
      const first = new Map([["a", -1]]);
      const versions = [{ ours: new LongMap(first), plain: first }];
      steps.forEach(({ act, version, key }, value) => {
        const { ours, plain } = versions[version % versions.length];
        if (act === "copy") versions.push({ ours: new LongMap(ours), plain: new Map(plain) });
        else if (act === "delete") expect(ours.delete(key)).toBe(plain.delete(key));
        else for (const map of [ours, plain]) map.set(key, value);
      });

      const read = (map) => ({
        size: map.size,
        entries: [...map],
        keys: [...map.keys()],
        values: [...map.values()],
        found: keys.map((key) => [map.has(key), map.get(key)]),
      });
      for (const { ours, plain } of versions) expect(read(ours)).toEqual(read(plain));
    }),
    { numRuns: 300, seed: 1 },
  );
});
