import { execFileSync } from "node:child_process";

/** The live processes whose command lines hold `text`. A zombie is dead, and does not count. */
export function processesWith(text) {
  return execFileSync("ps", ["-axww", "-o", "pid=,stat=,args="], { encoding: "utf8" })
    .split("\n")
    .map((line) => /^\s*(\d+)\s+(\S+)\s+(.*)$/.exec(line))
    .filter((match) => match && !match[2].startsWith("Z") && match[3].includes(text))
    .map(([, pid, state, command]) => ({ pid: Number(pid), state, command }));
}
