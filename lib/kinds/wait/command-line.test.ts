import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { commandLine } from "./command-line";

test("a plain wait needs no quotes", () => {
  const wait = { target: "deployments.apps in shop", key: "shop/web", goal: "rollout" };
  expect(commandLine({ ...wait, timeout: "5m" })).toBe(
    "watchglass wait deployments.apps/web -n shop --for rollout --timeout 5m",
  );
});

test("a shell gets each word as it was, whatever is in it", () => {
  const name = "a'; echo $(echo b) `echo c` * \\ ~";
  const goal = `jsonpath={.status.conditions[?(@.type=="Ready")].reason}='$HOME'`;
  const line = commandLine({ target: "clusterroles/x", key: name, goal, timeout: "5m" });
  const script = `watchglass() { printf '%s\\n' "$@"; }; ${line}`;
  expect(execFileSync("sh", ["-c", script], { encoding: "utf8" }).trimEnd().split("\n")).toEqual([
    ...["wait", `clusterroles/${name}`],
    ...["--for", goal, "--timeout", "5m"],
  ]);
});
