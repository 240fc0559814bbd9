import { randomInt } from "node:crypto";
import { parseArgs } from "node:util";
import type { SoakOptions } from "./run-soak";

/** The whole history is held in memory until it is judged. */
const MOST_MINUTES = 240;

export const USAGE = `Usage: npm run soak -- [--minutes N] [--seed S] [--replicas]

  --minutes N  how long to inject faults, from 0 to ${MOST_MINUTES} (default 2); every kind
               of fault comes at least once, which takes about a minute
  --seed S     a whole number that fixes the writes and the faults (default: a random one)
  --replicas   two replicas on PostgreSQL and two agents, which are broken too; every
               kind of fault then takes about 3 minutes`;

/** Throws an error that names the bad flag. */
export function parseFlags(args: string[]): SoakOptions | "help" {
  const { values } = parseArgs({
    args,
    options: {
      minutes: { type: "string", default: "2" },
      seed: { type: "string", default: String(randomInt(1_000_000)) },
      replicas: { type: "boolean" },
      help: { type: "boolean", short: "h" },
    },
  });
  const { minutes, seed, replicas, help } = values;
  if (help) return "help";
  if (!/^\d+(\.\d+)?$/.test(minutes) || Number(minutes) > MOST_MINUTES) {
    throw new Error(`--minutes must be a number from 0 to ${MOST_MINUTES}, not "${minutes}"`);
  }
  if (!/^\d{1,15}$/.test(seed)) {
    throw new Error(`--seed must be a whole number of at most 15 digits, not "${seed}"`);
  }
  return { seed: Number(seed), durationMs: Number(minutes) * 60_000, replicas };
}
