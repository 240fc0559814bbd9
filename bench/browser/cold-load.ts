import { setTimeout as sleep } from "node:timers/promises";
import type { Browser } from "@playwright/test";
import type { BenchContext } from "../harness/benchmark";
import { ms } from "../harness/figures";
import { percentile } from "../harness/percentile";
import { openTab, startBrowser, type Tab } from "./open-tab";
import { screens, type Screen } from "./screens";
import { serveFleet, type Fleet } from "./serve-fleet";

const USABLE_MS = 1500;
const ANSWER_MS = 100;
/** The main thread counts as free once it has gone this long without a long task. */
const QUIET_MS = 500;
const QUERY = "search-123";
const BETWEEN_KEYS_MS = 150;

interface Answer {
  wallMs: number;
  cpuMs: number;
}

const spread = (samples: number[]) =>
  `median ${ms(percentile(samples, 0.5))}, slowest ${ms(Math.max(...samples))} of ${samples.length}`;

/** Loads each view with an empty cache, and then searches in it. */
export async function coldLoad(context: BenchContext): Promise<void> {
  await timeLoads(context, await serveFleet(context), await startBrowser(context));
}

export async function timeLoads(context: BenchContext, fleet: Fleet, browser: Browser) {
  const { quick, signal, report } = context;

  for (const screen of screens) {
    const [loads, cpu, answers]: [number[], number[], Answer[]] = [[], [], []];
    for (let round = 0; round < (quick ? 2 : 5); round++) {
      const tab = await openTab(browser, fleet, screen);
      loads.push(await usableAt(tab, signal));
      cpu.push(await tab.cpuMs());
      if (!quick || round === 0) answers.push(...(await timeSearch(tab, screen, fleet, signal)));
      await tab.close();
    }
    report({
      what: `${screen.name} usable, cold`,
      measured: `${spread(loads)}; main thread CPU ${ms(percentile(cpu, 0.5))}`,
      target: { text: "within 1.5 s", isMet: Math.max(...loads) <= USABLE_MS },
    });
    const times = answers.map(({ wallMs }) => wallMs);
    report({
      what: `${screen.name}, keystroke to painted result`,
      measured: `${spread(times)}; main thread CPU ${ms(
        percentile(
          answers.map(({ cpuMs }) => cpuMs),
          0.5,
        ),
      )}`,
      target: { text: "within 100 ms", isMet: Math.max(...times) <= ANSWER_MS },
    });
  }
}

/** When the rows had been painted, or the end of the last long task that came close behind. */
export async function usableAt(tab: Tab, signal: AbortSignal): Promise<number> {
  for (;;) {
    await sleep(QUIET_MS, undefined, { signal });
    const now = await tab.now();
    const freeAt = (await tab.longTasks()).reduce(
      (at, { start, end }) => (start < at + QUIET_MS ? Math.max(at, end) : at),
      tab.paintedAt,
    );
    if (now >= freeAt + QUIET_MS) return freeAt;
  }
}

/** Types a name and deletes it again. A key that leaves the result as it was cannot be timed. */
async function timeSearch(tab: Tab, screen: Screen, { upstreams }: Fleet, signal: AbortSignal) {
  const resultOf = (query: string) => {
    const matching = upstreams.filter(({ id }) => `static/${id}`.includes(query));
    return screen.found(matching.flatMap(({ nodes }) => Object.keys(nodes)).length, query);
  };
  const letters = QUERY.split("");
  const answers: Answer[] = [];
  let query = "";
  await tab.page.keyboard.press("/");
  for (const key of [...letters, ...letters.map(() => "Backspace")]) {
    const before = resultOf(query);
    query = key === "Backspace" ? query.slice(0, -1) : query + key;
    const result = resultOf(query);
    const cpuBefore = await tab.cpuMs();
    const paintedAt = await tab.see([result], () => tab.page.keyboard.press(key));
    const cpuMs = (await tab.cpuMs()) - cpuBefore;
    const keyAt = await tab.page.evaluate(() => window.gauge.keyAt);
    if (result.pattern !== before.pattern) answers.push({ wallMs: paintedAt - keyAt, cpuMs });
    await sleep(BETWEEN_KEYS_MS, undefined, { signal });
  }
  return answers;
}
