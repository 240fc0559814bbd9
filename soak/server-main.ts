// The Watchglass server under test, in a process of its own so that its resources are its own.
// It is given its config as an argument, and answers each message with a measurement.
import { parseConfig } from "@/server/config/parse-config";
import { createLog } from "@/server/util/log";
import { serve } from "@/server/serve";
import { measureResources } from "./measure-resources";

// However the harness dies, this process goes with it.
process.on("disconnect", () => process.exit());
process.on("message", () => void measureResources().then((held) => process.send?.(held)));

const config = parseConfig(JSON.parse(process.argv[2] ?? ""), { dir: process.cwd() });
const { url } = await serve(config, {
  log: createLog().child({}, { level: "error" }),
  signal: new AbortController().signal,
  pages: (_request, response) => response.writeHead(404).end(),
});
process.send?.(url);
