import { mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ensureBinaries } from "@/lab/install/ensure-binaries";
import { ensurePostgres } from "@/lab/install/ensure-postgres";
import { messageOf } from "@/server/util/errors";
import { formatReport } from "./format-report";
import type { History } from "./history";
import { judge } from "./judge";
import { parseFlags, USAGE } from "./parse-flags";
import { runSoak, type SoakOptions } from "./run-soak";

/** Gives the exit code: 0 if every promise held, 1 if not or if the run broke, 2 for bad flags. */
async function main(args: string[]): Promise<number> {
  let options: SoakOptions | "help";
  try {
    options = parseFlags(args);
  } catch (error) {
    console.error(`${messageOf(error)}\n\n${USAGE}`);
    return 2;
  }
  if (options === "help") {
    console.log(USAGE);
    return 0;
  }
  try {
    return await soak(options);
  } catch (error) {
    console.error(`The run of seed ${options.seed} ended with no verdict: ${messageOf(error)}`);
    return 1;
  }
}

async function soak(options: SoakOptions): Promise<number> {
  const interrupt = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"]) {
    process.once(name, () => interrupt.abort(new Error(`it was stopped by ${name}`)));
  }
  const { signal } = interrupt;
  const progress = (message: string) => console.error(message);
  await ensureBinaries({ signal, progress });
  if (options.replicas) await ensurePostgres({ signal, progress });
  const flags = `--minutes ${options.durationMs / 60_000} --seed ${options.seed}`;
  console.log(`Soaking with ${flags}${options.replicas ? " --replicas" : ""}\n`);
  const result = await runSoak(options, signal);
  const verdicts = judge(result.history);
  console.log(formatReport(result, verdicts));
  if (verdicts.every(({ violations }) => violations.length === 0)) return 0;
  console.log(`\nThe history is in ${await save(result.history)}`);
  return 1;
}

async function save(history: History): Promise<string> {
  const file = join(await mkdtemp(join(tmpdir(), "watchglass-history-")), `${history.seed}.json`);
  await writeFile(file, JSON.stringify(history));
  return file;
}

process.exitCode = await main(process.argv.slice(2));
