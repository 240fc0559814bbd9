import { Command, CommanderError, InvalidArgumentError } from "commander";
import { description, version } from "@/package.json";
import { moment } from "../api/query";
import type { AgentFlags } from "./agent-command";
import type { Flags } from "./apply-flags";
import { ConfigError } from "../config/config-error";
import { messageOf } from "../util/errors";
import type { CheckFlags } from "./check-command";
import type { ExportFlags } from "./export-command";
import { untilStopped } from "./until-stopped";
import type { WaitFlags } from "./wait-command";

const EXIT = { fine: 0, failed: 1, usage: 2 };

/** Runs one command, and gives the exit code. */
export async function runCli(argv: string[]): Promise<number> {
  try {
    let code = EXIT.fine;
    await createProgram((own) => (code = own)).parseAsync(argv);
    return code;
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
function createProgram(exitWith: (code: number) => void): Command {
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

  program
    .command("agent")
    .description("probe a site's nodes from here, for a server elsewhere")
    .requiredOption("--server <url>", "the server, such as https://ops.example.com", serverUrl)
    .requiredOption("--site <name>", "one of the server's sites")
    .option("--name <name>", "what the server calls this agent (default: the host's name)")
    .option("--deny <cidr[,cidr]>", "addresses never to probe, beside link-local ones", joined)
    .option("--allow-http", "accept plain HTTP to a server that is not on loopback")
    .addHelpText("after", "\nSet WATCHGLASS_AGENT_TOKEN to the site's token.")
    .action((flags: AgentFlags, command: Command) =>
      untilStopped(async (signal) =>
        (await import("./agent-command")).agentCommand(flags, command, signal),
      ),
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

  program
    .command("migrate")
    .description("copy a data folder into history.postgres; run it again if it is cut short")
    .requiredOption("--config <file>", "the YAML config", oneFile)
    .option("--data-dir <dir>", "the folder to copy (default: history.dir)")
    .action(async (flags: Flags) => (await import("./migrate-command")).migrateCommand(flags));

  registerIncidentCommands(program);
  program
    .command("wait")
    .description("wait until Kubernetes objects meet a condition; it needs no server")
    .argument(
      "<resource/name...>",
      "as kubectl takes them: deployment/web, pods a b, or pods with -l or --all",
    )
    .requiredOption(
      "--for <form>",
      "condition=TYPE[=STATUS], jsonpath={PATH}[=VALUE], rollout, create or delete; several are met in turn",
      (form: string, earlier: string[] | undefined) => [...(earlier ?? []), form],
    )
    .option("--timeout <duration>", "how long to wait; 0 checks once", "30s")
    .option("--ignore-generation", "believe a status whose observedGeneration is behind")
    .option(
      "-l, --selector <labels>",
      "every object with these labels, such as app=web",
      afterEquals,
    )
    .option("--field-selector <fields>", "every object with these fields, such as spec.nodeName=a")
    .option("--all", "every object of the type")
    .option(
      "-n, --namespace <name>",
      "the objects' namespace (default: the context's)",
      afterEquals,
    )
    .option("-A, --all-namespaces", "look in every namespace")
    .option("--kubeconfig <file>", "the kubeconfig (default: KUBECONFIG or ~/.kube/config)")
    .option("--context <name>", "the kubeconfig's context (default: the current one)")
    .addHelpText(
      "after",
      "\nExit codes: 0 met, 1 timed out or failed, 2 bad usage, 3 deleted, replaced or absent, 4 refused",
    )
    .action(async (words: string[], flags: WaitFlags) => {
      exitWith(await (await import("./wait-command")).waitCommand(words, flags));
    });

  return program;
}

function withServerOptions(command: Command, dataDir: string): Command {
  return command
    .option("--host <host>", "the address to listen on (default: 127.0.0.1)")
    .option("--port <port>", "the port to listen on, or 0 for any free one (default: 4680)")
    .option("--data-dir <dir>", `where history is recorded (default: ${dataDir})`)
    .option("--base-path <path>", "the path prefix to serve under (default: /)");
}

/** A second value would silently replace the first, and its sources would go unwatched. */
function oneFile(value: string, earlier: string | undefined): string {
  if (earlier !== undefined) throw new InvalidArgumentError("It may be given only once.");
  if (value === "") throw new InvalidArgumentError("It must not be empty.");
  return value;
}

/** kubectl takes `-l=app=web` and `-n=shop`, of which Commander leaves the "=" on the value. */
function afterEquals(value: string): string {
  return value.replace(/^=/, "");
}

function joined(value: string, earlier: string | undefined): string {
  return earlier === undefined ? value : `${earlier},${value}`;
}

function registerIncidentCommands(program: Command): void {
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
