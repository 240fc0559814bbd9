import { pino } from "pino";
import { expect, test } from "vitest";
import { LIMITS } from "./limits";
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
  const logged = [];
  const log = pino({}, { write: (line) => logged.push(line) });
  return { stored, open: () => new SignIns(stored, "token", log), logged };
}

test("signing in and out works on a full disk, says what is not kept, and keeps it later", async () => {
  const { stored, open, logged } = storedList();
  const signIns = open();
  const early = await signIns.begin(HOUR);
  stored.isFull = true;
  const late = await signIns.begin(HOUR);
  await expect(signIns.end([signIns.callerWith(early).id])).rejects.toThrow(
    /the sign-out could not be written.*no space left/,
  );
  expect(logged.at(-1)).toContain("would sign in after a restart");
  await signIns.retry();
  const roles = (of) => [early, late].map((secret) => of.callerWith(secret)?.role);
  expect(roles(signIns)).toEqual([undefined, "editor"]);

  stored.isFull = false;
  await signIns.retry();
  expect(roles(open())).toEqual([undefined, "editor"]);
});

test("two servers that share their records share their sign-ins", async () => {
  const { open } = storedList();
  const [one, other] = [open(), open()];
  const secrets = [await one.begin(HOUR), await other.begin(HOUR)];
  await other.end([other.callerWith(secrets[0]).id]);
  expect(secrets.map((secret) => one.callerWith(secret)?.role)).toEqual([undefined, "editor"]);
});

test("one user's many sign-ins end only that user's oldest", async () => {
  const signIns = storedList().open();
  const as = (user) => signIns.begin(HOUR, { user, role: "viewer" });
  const secrets = [await as("support"), await as("script"), await as("script")];
  for (let count = 1; count < LIMITS.signInsOfUser; count++) await as("script");
  const users = secrets.map((secret) => signIns.callerWith(secret)?.user);
  expect(users).toEqual(["support", undefined, "script"]);
});
