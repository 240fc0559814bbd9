import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { description, version } from "@/package.json";
import type { Flags } from "../config/apply-flags";
import { ConfigError } from "../config/config-error";
import { messageOf } from "../message-of";
import type { CheckFlags } from "./check-command";
import { registerIncidentCommands } from "./register-incident-commands";
import { untilStopped } from "./until-stopped";

const EXIT = { fine: 0, failed: 1, usage: 2 };

/** Runs one command, and gives the exit code. */
export async function runCli(argv: string[]): Promise<number> {
  try {
    await createProgram().parseAsync(argv);
    return EXIT.fine;
  } catch (error) {
    // Commander has printed its own message.
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.fine : EXIT.usage;
    if (error instanceof ConfigError) {
      console.error(error.message);
      return EXIT.usage;
    }
    console.error(`error: ${messageOf(error)}`);
    return EXIT.failed;
  }
}

/** Each command imports its own code, so that `check` and `--help` do not wait for a server's. */
function createProgram(): Command {
  const program = new Command("watchglass")
    .description(description)
    .version(version)
    .exitOverride()
    .showHelpAfterError("(add --help for usage)");

  const serve = program
    .command("serve")
    .description("watch your own systems and serve the dashboard")
    .option("--config <file>", "the YAML config; flags win over it", oneFile)
    .option("--etcd <url[,url]>", "the endpoints of an etcd that holds APISIX's config", joined)
    .option("--prefix <prefix>", "APISIX's prefix in that etcd (default: /apisix)")
    .option("--kubeconfig <file>", "monitor every context in this kubeconfig", oneFile)
    // SIGHUP would end a server that has yet to load the code that handles it.
    .hook("preAction", () => void process.on("SIGHUP", () => undefined));
  withServerOptions(serve, "./data").action((flags: Flags) =>
    untilStopped(async (signal) => (await import("./serve-command")).serveCommand(flags, signal)),
  );

  const demo = program
    .command("demo")
    .description("start a real etcd, API servers and backends on loopback, and watch those");
  withServerOptions(demo, "a temporary folder").action((flags: Flags) =>
    untilStopped(async (signal) => (await import("./demo-command")).demoCommand(flags, signal)),
  );

  program
    .command("check")
    .description("validate a config and, with --connect, try each of its sources")
    .requiredOption("--config <file>", "the YAML config", oneFile)
    .option("--connect", "say for each source what is wrong: TLS, credentials or RBAC")
    .action(async (flags: CheckFlags) => (await import("./check-command")).checkCommand(flags));

  registerIncidentCommands(program);
  return program;
}

function withServerOptions(command: Command, dataDir: string): Command {
  return command
    .option("--host <host>", "the address to listen on (default: 127.0.0.1)")
    .option("--port <port>", "the port to listen on, or 0 for any free one (default: 4680)")
    .option("--data-dir <dir>", `where history is recorded (default: ${dataDir})`)
    .addOption(new Option("--base-path <path>").hideHelp());
}

/** A second value would silently replace the first, and its sources would go unwatched. */
function oneFile(value: string, earlier: string | undefined): string {
  if (earlier !== undefined) throw new InvalidArgumentError("It may be given only once.");
  if (value === "") throw new InvalidArgumentError("It must not be empty.");
  return value;
}

function joined(value: string, earlier: string | undefined): string {
  return earlier === undefined ? value : `${earlier},${value}`;
}
