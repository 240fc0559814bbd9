import type { FaultAction, FaultTarget } from "@/lib/protocol/lab";

/** Something that the demo started, and the ways in which it can be broken. */
export interface Target extends Pick<FaultTarget, "id" | "kind" | "group" | "name"> {
  condition: () => FaultTarget["condition"];
  /** Each resolves once the fault has been made, and not when Watchglass has seen it. */
  actions: Partial<Record<FaultAction, { isPossible: () => boolean; run: () => unknown }>>;
  heal: () => unknown;
}

export const whole = (label: string) => ({ label, isBroken: false });
export const broken = (label: string) => ({ label, isBroken: true });

/** A target that has one fault at a time, each given as its action, its word and what makes it. */
export function switched(
  about: Pick<Target, "id" | "kind" | "group" | "name">,
  [usual, mend]: [label: string, run: () => unknown],
  faults: [action: FaultAction, label: string, run: () => unknown][],
): Target {
  let present: string | undefined;
  async function heal() {
    if (present !== undefined) await mend();
    present = undefined;
  }
  const actions = faults.map(([action, label, make]) => {
    function run() {
      present = label;
      return make();
    }
    return [action, { isPossible: () => present === undefined, run }] as const;
  });
  return {
    ...about,
    condition: () => (present === undefined ? whole(usual) : broken(present)),
    actions: {
      ...Object.fromEntries(actions),
      heal: { isPossible: () => present !== undefined, run: heal },
    },
    heal,
  };
}

export function describeTarget({ condition, actions, heal, ...target }: Target): FaultTarget {
  return {
    ...target,
    condition: condition(),
    actions: Object.entries(actions).map(([action, { isPossible }]) => ({
      action: action as FaultAction,
      isPossible: isPossible(),
    })),
  };
}
