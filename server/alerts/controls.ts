import type { Alerting } from "./alerting";

/** Gives a function that does the work on the leader's alerts, whichever replica calls it. */
type OnLeader = <Input, Answer>(
  name: string,
  work: (alerting: Alerting, input: Input) => Answer | Promise<Answer>,
) => (input: Input) => Promise<Answer>;

/** What the API asks of the alerts. */
export function alertControls(onLeader: OnLeader) {
  const announce = onLeader("announce alerts", (alerting) => alerting.announce());
  return {
    report: onLeader("report alerts", (alerting) => alerting.report()),
    /** It waits for no leader: one that misses this sees the change at its next tick. */
    announce: () => void announce(undefined).catch(() => undefined),
  };
}
export type AlertControls = ReturnType<typeof alertControls>;
