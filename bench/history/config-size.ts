import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { formatNumber } from "@/lib/util/format";
import { MOST_CONFIG_BYTES } from "@/server/config/read-config-file";
import { mebibytes } from "@/server/util/errors";
import { scratchDir } from "@/server/util/folders";
import type { BenchContext } from "../harness/benchmark";
import { mib, ms } from "../harness/figures";
import { lastRelease } from "../harness/last-release";

const NODES = 20_000;
const TOO_LARGE_BYTES = 17e6;
const HEAP_MIB = 512;

const address = (n: number) => `10.${n >> 16}.${(n >> 8) & 255}.${n & 255}:8080`;
const lines = (count: number, line: (n: number) => string) =>
  Array.from({ length: Math.floor(count) }, (_, n) => `${line(n)}\n`).join("");

const inOneMap = (nodes: number) =>
  `upstreams:\n  - id: all\n    nodes:\n${lines(nodes, (n) => `      "${address(n)}": 1`)}`;

const sharingAnAnchor = (nodes: number) =>
  `x-checks: &checks { active: { http_path: /health } }\nupstreams:\n` +
  lines(nodes, (n) => `  - { id: u${n}, nodes: { "${address(n)}": 1 }, checks: *checks }`);

/** One map of nodes that is just within so many bytes. */
function ofBytes(bytes: number): string {
  const text = inOneMap(bytes / 24);
  return text.slice(0, text.lastIndexOf("\n", bytes - 1) + 1);
}

/** The whole of `watchglass check`, from its start to its exit. */
export async function configSize({ teardown, report }: BenchContext): Promise<void> {
  const { path: dir, remove } = scratchDir("config");
  teardown.add(remove);
  function check(text: string, bin = "dist/watchglass.js") {
    const file = join(dir, "watchglass.yaml");
    writeFileSync(file, text);
    const args = [`--max-old-space-size=${HEAP_MIB}`, bin, "check", "--config", file];
    const startedAt = performance.now();
    const { status, stderr } = spawnSync(process.execPath, args, { maxBuffer: Infinity });
    return { status, said: stderr.toString(), ms: performance.now() - startedAt };
  }
  function msToPass(text: string, bin?: string): number {
    const { status, said, ms } = check(text, bin);
    if (status !== 0) throw new Error(`a sound config was refused: ${said.slice(0, 300)}`);
    return ms;
  }

  const shapes = {
    "nodes in one map": inOneMap,
    "upstreams that share an anchor": sharingAnAnchor,
  };
  const empty = msToPass("{}");
  for (const [what, shape] of Object.entries(shapes)) {
    const [tenth, full] = [msToPass(shape(NODES / 10)), msToPass(shape(NODES))];
    const growth = (full - empty) / (tenth - empty);
    report({
      what: `${formatNumber(NODES)} ${what}`,
      measured: `${ms(full)}; a tenth ${ms(tenth)}, and none ${ms(empty)}`,
      target: { text: "cost grows no faster than the work", isMet: growth <= 10 },
    });
  }
  report({
    what: `The last release, for ${formatNumber(NODES)} nodes in one map`,
    measured: ms(msToPass(inOneMap(NODES), await lastRelease())),
  });
  const largest = ofBytes(MOST_CONFIG_BYTES);
  report({
    what: `One map of ${mib(largest.length)}, the limit, with a heap of ${HEAP_MIB} MiB`,
    measured: ms(msToPass(largest)),
  });
  const refusal = check(ofBytes(TOO_LARGE_BYTES));
  const isClear = refusal.status === 2 && refusal.said.includes(mebibytes(MOST_CONFIG_BYTES));
  report({
    what: `A config of ${TOO_LARGE_BYTES / 1e6} MB`,
    measured: `exit ${refusal.status ?? "by a signal"} in ${ms(refusal.ms)}`,
    target: { text: "refused, with the limit named", isMet: isClear },
  });
}
