import { checkBrowser } from "./checkers/check-browser";
import { checkChanges } from "./checkers/check-changes";
import { checkCoverage } from "./checkers/check-coverage";
import { checkFailures } from "./checkers/check-failures";
import { checkLiveness } from "./checkers/check-liveness";
import { checkHeap, checkThreads } from "./checkers/check-process";
import {
  checkAgents,
  checkFailovers,
  checkOneWriter,
  untriedOnReplicas,
} from "./checkers/check-replicas";
import { AGENTS_UPSTREAM, type History, type ReplicaHistory, type WatchHistory } from "./history";

export interface Verdict {
  claim: string;
  violations: string[];
}

export function judge(history: History): Verdict[] {
  const { replicas, threadDeaths, otherEvents: events } = history;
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
    ...(replicas ? judgeReplicas(replicas, events) : []),
    { claim: "A thread that dies is restarted", violations: checkThreads(threadDeaths, events) },
    { claim: "The heap does not grow", violations: checkHeap(history.heap) },
    {
      claim: "The run put each promise to the test",
      violations: [...checkCoverage(history), ...(replicas ? untriedOnReplicas(replicas) : [])],
    },
  ];
}

function judgeReplicas(replicas: ReplicaHistory, events: History["otherEvents"]): Verdict[] {
  return [
    { claim: "5. The log never has two writers", violations: checkOneWriter(replicas.rows) },
    {
      claim: "A failover is a gap, and loses nothing that was shown",
      violations: checkFailovers(replicas, events),
    },
    { claim: "The agents carry on", violations: checkAgents(replicas, events, AGENTS_UPSTREAM) },
  ];
}
