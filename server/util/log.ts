import { pino, type Logger } from "pino";
import pretty from "pino-pretty";

export type { Logger };

/** Logs to standard output: a JSON object a line, or plain text on a terminal. */
export function createLog(): Logger {
  const options = { base: undefined, timestamp: pino.stdTimeFunctions.isoTime };
  // Synchronous, so that the last lines are written before the process exits.
  const output = process.stdout.isTTY
    ? pretty({ sync: true, singleLine: true, translateTime: "SYS:HH:MM:ss" })
    : pino.destination({ sync: true });
  return pino(options, output);
}
