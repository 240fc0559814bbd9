// A probe agent under test. It is given its settings as an argument.
import { pino } from "pino";
import { runAgent } from "@/server/probing/agents/run-agent";

process.on("disconnect", () => process.exit());
const { server, ...settings } = JSON.parse(process.argv[2] ?? "") as Record<
  "server" | "site" | "token" | "name",
  string
>;
process.send?.("started");
await runAgent({
  ...settings,
  server: new URL(server),
  deny: [],
  // It reports each lost link, and the harness breaks them all the time.
  log: pino({ level: "silent" }),
  signal: new AbortController().signal,
});
