import { existsSync } from "node:fs";
import { chooseCommand, configFile } from "./choose-command.js";
import { bin, ensureBuild } from "./ensure-build.js";
import { openBrowser } from "./open-browser.js";
import { run } from "./run.js";
import { announce, script } from "./script.js";
import { servedAt } from "./served-at.js";

await script(async (args) => {
  await ensureBuild();
  const command = chooseCommand(args, existsSync(configFile));
  if (command[0] === "demo") {
    announce(
      `Running the demo. For your own systems, write ${configFile} or see npm start -- --help`,
    );
  }

  const format = await logFormat();
  const { code } = await run([process.execPath, bin, ...command], {
    onLine(line) {
      process.stdout.write(format(line));
      const url = servedAt(line);
      if (url === undefined) return;
      announce(`Open ${url} (Ctrl-C stops it)`);
      openBrowser(url);
    },
  });
  process.exitCode = code;
});

/**
 * The log comes through us for the sake of the address in it, so the server sees no terminal and
 * writes JSON.
 * @returns {Promise<(line: string) => string>}
 */
async function logFormat() {
  if (!process.stdout.isTTY) return (line) => `${line}\n`;
  const { prettyFactory } = await import("pino-pretty");
  return prettyFactory({ singleLine: true, translateTime: "SYS:HH:MM:ss" });
}
