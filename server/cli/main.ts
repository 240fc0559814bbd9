import { runCli } from "./run-cli";

const code = await runCli(process.argv);
// Next.js and gRPC keep handles of their own, so the process would not end by itself.
process.stdout.write("", () => process.stderr.write("", () => process.exit(code)));
