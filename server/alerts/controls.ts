import type { Matcher } from "@/lib/alerts/silence";
import type { Alerting } from "./alerting";

const MOST_NAMED = 20;

/** Gives a function that does the work on the leader's alerts, whichever replica calls it. */
type OnLeader = <Input, Answer>(
  name: string,
  work: (alerting: Alerting, input: Input) => Answer | Promise<Answer>,
) => (input: Input) => Promise<Answer>;

/** What the API asks of the alerts. */
export function alertControls(onLeader: OnLeader) {
  const announce = onLeader("announce alerts", (alerting) => alerting.announce());
  return {
    report: onLeader("report alerts", (alerting, { labels }: Pick<Matcher, "labels">) =>
      alerting.report(labels),
    ),
    matches: onLeader("match a silence", (alerting, silence: Matcher) => {
      const names = alerting.coveredBy(silence);
      return { count: names.length, names: names.slice(0, MOST_NAMED) };
    }),
    /** The leader sends it, since it is the leader's way to the receiver that counts. */
    test: onLeader("test a receiver", (alerting, name: string) => alerting.test(name)),
    /** It waits for no leader: one that misses this sees the change at its next tick. */
    announce: () => void announce(undefined).catch(() => undefined),
  };
}
export type AlertControls = ReturnType<typeof alertControls>;
