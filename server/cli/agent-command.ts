import { hostname } from "node:os";
import type { Command } from "commander";
import { addressRange } from "../config/fields";
import { DEFAULT_DENY } from "../config/probes-schema";
import { NAME, NAME_RULE } from "../config/sites-schema";
import { runAgent } from "../probing/agents/run-agent";
import { isLoopback } from "../util/address";
import { createLog } from "../util/log";

export interface AgentFlags {
  server: URL;
  site: string;
  name?: string;
  deny?: string;
  allowHttp?: boolean;
}

export function agentCommand(flags: AgentFlags, command: Command, signal: AbortSignal) {
  const { server, site, name = hostname().slice(0, 63), allowHttp } = flags;
  const refuse = (why: string) => command.error(`error: ${why}`);

  // A token that was read from a file ends in a line break.
  const token = process.env.WATCHGLASS_AGENT_TOKEN?.trim() ?? "";
  if (token === "") refuse("set WATCHGLASS_AGENT_TOKEN to the site's token");
  if (/[^ -~]/.test(token)) refuse("WATCHGLASS_AGENT_TOKEN must be one line of ASCII text");
  if (!NAME.test(site)) refuse(`--site ${NAME_RULE}`);
  if (!NAME.test(name)) refuse(`--name ${NAME_RULE}`);
  const isLocal = isLoopback(server.hostname.replace(/^\[|\]$/g, ""));
  if (server.protocol === "http:" && !isLocal && !allowHttp) {
    refuse(
      `plain HTTP to ${server.host} would show the token, and the headers of the probes, to the network. Use https, or add --allow-http`,
    );
  }
  const deny = flags.deny?.split(",").map((range) => range.trim()) ?? [];
  for (const range of deny) {
    const issue = addressRange.safeParse(range).error?.issues[0];
    if (issue) refuse(`"${range}" in --deny ${issue.message}`);
  }
  const log = createLog();
  return runAgent({ server, site, token, name, deny: [...DEFAULT_DENY, ...deny], log, signal });
}
