import { checkBrowser } from "./checkers/check-browser";
import { checkChanges } from "./checkers/check-changes";
import { checkCoverage } from "./checkers/check-coverage";
import { checkFailures } from "./checkers/check-failures";
import { checkLiveness } from "./checkers/check-liveness";
import type { History, WatchHistory } from "./history";

export interface Verdict {
  claim: string;
  violations: string[];
}

export function judge(history: History): Verdict[] {
  const eachWatch = (check: (watch: WatchHistory) => string[]) =>
    history.watches.flatMap((watch) => check(watch).map((found) => `${watch.id}: ${found}`));
  const eachBrowser = history.browsers.flatMap((browser) =>
    checkBrowser(browser).map((found) => `${browser.name}: ${found}`),
  );
  return [
    { claim: "1. Every change is recorded once and in order", violations: eachWatch(checkChanges) },
    { claim: "2. A dead watch says so and recovers", violations: eachWatch(checkLiveness) },
    { claim: "3. No failure is swallowed or loops hot", violations: eachWatch(checkFailures) },
    { claim: "4. Browsers end with the server's state", violations: eachBrowser },
    { claim: "The run put each promise to the test", violations: checkCoverage(history) },
  ];
}
