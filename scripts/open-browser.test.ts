import { expect, test } from "vitest";
import { isDesktopTerminal } from "./open-browser.js";

test("a browser opens only for a person at this machine's screen", () => {
  const opens = (env, platform = "linux", interactive = true) =>
    isDesktopTerminal({ interactive, platform, env });
  expect([opens({ DISPLAY: ":0" }), opens({}, "darwin")]).toEqual([true, true]);
  expect(opens({})).toBe(false);
  expect(opens({}, "darwin", false)).toBe(false);
  for (const env of [{ CI: "1" }, { SSH_CONNECTION: "x" }, { BROWSER: "none" }]) {
    expect(opens(env, "darwin")).toBe(false);
  }
});
