import { expect, test } from "vitest";
import { SignIns } from "./sign-ins";

const HOUR = 3_600_000;

function storedList() {
  const stored = {
    items: [],
    isFull: false,
    async change(edit) {
      if (stored.isFull) throw new Error("no space left on device");
      stored.items = edit(stored.items);
    },
  };
  return { stored, open: () => new SignIns(stored, "token", () => undefined) };
}

test("signing in and out works on a full disk, and is kept with the next change", async () => {
  const { stored, open } = storedList();
  const signIns = open();
  const early = await signIns.begin(HOUR);
  stored.isFull = true;
  const late = await signIns.begin(HOUR);
  await signIns.end(signIns.callerWith(early).id);
  const roles = (of) => [early, late].map((secret) => of.callerWith(secret)?.role);
  expect(roles(signIns)).toEqual([undefined, "editor"]);

  stored.isFull = false;
  await signIns.begin(HOUR);
  expect(roles(open())).toEqual([undefined, "editor"]);
});

test("two servers that share their records share their sign-ins", async () => {
  const { open } = storedList();
  const [one, other] = [open(), open()];
  const secrets = [await one.begin(HOUR), await other.begin(HOUR)];
  await other.end(other.callerWith(secrets[0]).id);
  expect(secrets.map((secret) => one.callerWith(secret)?.role)).toEqual([undefined, "editor"]);
});
