import { InvalidArgumentError, type Command } from "commander";
import { moment } from "../api/query";
import type { ExportFlags } from "./export-command";
import { untilStopped } from "./until-stopped";

export function registerIncidentCommands(program: Command): void {
  program
    .command("export")
    .description("save a range of a running server's history as an incident file")
    .requiredOption("--url <server>", "the server, such as http://127.0.0.1:4680", serverUrl)
    .requiredOption("--from <time>", "the start, such as 2026-03-01T03:10:00Z", time)
    .requiredOption("--to <time>", "the end", time)
    .requiredOption("-o, --output <file>", "the file to write")
    .option("--title <title>", "the incident's title")
    .addHelpText("after", "\nFor a server with a sign-in, set WATCHGLASS_TOKEN.")
    .action(async (flags: ExportFlags, command: Command) => {
      if (flags.to < flags.from) command.error("error: --to must not be before --from");
      await (await import("./export-command")).exportCommand(flags);
    });

  program
    .command("open")
    .description("view an incident file, with no config and no connection to anything")
    .argument("<file>", "the incident file")
    .option("--port <port>", "the port to listen on, or 0 for any free one (default: 4680)")
    .action((file: string, flags: { port?: string }) =>
      untilStopped(async (signal) =>
        (await import("./open-command")).openCommand(file, flags, signal),
      ),
    );
}

function time(text: string): number {
  const parsed = moment.safeParse(text);
  if (parsed.success) return parsed.data;
  throw new InvalidArgumentError(`It ${parsed.error.issues[0]?.message ?? "must be a time"}.`);
}

function serverUrl(text: string): URL {
  const url = URL.parse(text.includes("://") ? text : `http://${text}`);
  if (url && /^https?:$/.test(url.protocol) && url.username + url.password === "") return url;
  throw new InvalidArgumentError("It must be an http or https URL, with no credentials in it.");
}
