import { setMaxListeners } from "node:events";
import { availableParallelism, cpus, loadavg, totalmem } from "node:os";
import { Argument, Command } from "commander";
import { untilStopped } from "@/server/cli/until-stopped";
import { ensureBinaries } from "@/lab/install/ensure-binaries";
import { Teardown } from "@/lab/teardown";
import { messageOf } from "@/server/util/errors";
import { deadline, scoped } from "@/server/util/signals";
import { browserBenchmarks } from "./browser/browser-benchmarks";
import type { Benchmark, Result } from "./harness/benchmark";
import { historyBenchmarks } from "./history/history-benchmarks";
import { probeBenchmarks } from "./probes/probe-benchmarks";
import { replicaBenchmarks } from "./replicas/replica-benchmarks";
import { watchBenchmarks } from "./watches/watch-benchmarks";

const all = [
  ...probeBenchmarks,
  ...watchBenchmarks,
  ...historyBenchmarks,
  ...replicaBenchmarks,
  ...browserBenchmarks,
];

function report({ what, measured, target }: Result): void {
  const verdict = target && `${target.isMet ? "met" : "MISSED"}: ${target.text}`;
  console.log(`  ${what}: ${measured}${verdict ? `  [${verdict}]` : ""}`);
  if (target?.isMet === false) process.exitCode = 1;
}

async function runOne({ name, limitMinutes, run }: Benchmark, quick: boolean, signal: AbortSignal) {
  console.log(`\n${name} (load average ${loadavg()[0]?.toFixed(1) ?? "unknown"})`);
  const teardown = new Teardown();
  try {
    await scoped(signal, (scope) => {
      setMaxListeners(0, scope.signal);
      deadline(scope, limitMinutes * 60_000, `it ran past its limit of ${limitMinutes} min`);
      return run({ quick, teardown, signal: scope.signal, report });
    });
  } catch (error) {
    console.log(`  FAILED: ${messageOf(error)}`);
    process.exitCode = 1;
  } finally {
    await teardown.run();
  }
}

await new Command("npm run bench --")
  .description("Measures the built server on loopback. It exits with 1 if a target is missed.")
  .addArgument(
    new Argument("[name...]", "the benchmarks to run (default: all)").choices(
      all.map(({ name }) => name),
    ),
  )
  .option("--quick", "shorter runs at the same sizes, for tuning", false)
  .action((names: string[], { quick }: { quick: boolean }) =>
    untilStopped(async (signal) => {
      await ensureBinaries({ signal, progress: (message) => console.error(message) });
      const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
      const machine = `${availableParallelism()} × ${cpus()[0]?.model ?? "CPU"}, ${memory}`;
      console.log(`${machine}, Node ${process.version}${quick ? ", quick runs" : ""}`);
      for (const benchmark of all) {
        const isWanted = names.length === 0 || names.includes(benchmark.name);
        if (isWanted && !signal.aborted) await runOne(benchmark, quick, signal);
      }
    }),
  )
  .parseAsync();
