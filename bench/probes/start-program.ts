import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { startProcess } from "@/lab/process";
import { scratchDir } from "@/server/util/folders";
import { debianProgram } from "@/test/debian-program";
import type { BenchContext } from "../harness/benchmark";

/** Linux counts CPU time in hundredths of a second, whatever the kernel's own tick. */
const TICK_MS = 10;

interface Program {
  name: Parameters<typeof debianProgram>[0];
  /** The contents of a file named `config`, in the folder that the program runs in. */
  config: string;
  args: string[];
  /** The settings of its OpenSSL, as lines of a `system_default` section. */
  openssl?: string;
  /** It is ready when this answers. */
  url: string;
}

/** Runs one of Debian's programs in a folder of its own. */
export async function startProgram(program: Program, { teardown, signal }: BenchContext) {
  const { path: dir, remove } = scratchDir(program.name);
  teardown.add(remove);
  await writeFile(join(dir, "config"), program.config);
  const sections =
    "openssl_conf = init\n[init]\nssl_conf = ssl\n[ssl]\nsystem_default = own\n[own]";
  await writeFile(join(dir, "openssl.cnf"), `${sections}\n${program.openssl ?? ""}\n`);
  const script = 'cd "$0" && echo $$ > pid && OPENSSL_CONF=openssl.cnf exec "$@"';
  const binary = await debianProgram(program.name);
  const started = await startProcess({
    binary: "/bin/sh",
    args: ["-c", script, dir, binary, ...program.args],
    isReady: async () => (await fetch(program.url)).ok,
    signal,
  });
  teardown.add(started.kill);
  const pid = Number(await readFile(join(dir, "pid"), "utf8"));

  return {
    stop: started.kill,
    /** User and system, of all its threads, since the start. */
    read: async () => {
      const fields = (await readFile(`/proc/${pid}/stat`, "utf8")).replace(/.*\) /, "").split(" ");
      return { cpuMs: (Number(fields[11]) + Number(fields[12])) * TICK_MS };
    },
  };
}
