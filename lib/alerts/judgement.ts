import type { State } from "../core/state";

/** What the state says of one subject. Only `well` and `removed` can end an alert. */
export type Judgement =
  | { is: "failing"; name: string; reason: string }
  | { is: "well" }
  | { is: "unsure" | "removed"; why: string };

/** One kind of alert, as pure functions of the state. */
export interface Condition {
  /** Every subject that could be failing. */
  subjects: (state: State) => Iterable<string>;
  /** It is also asked about subjects that have left the state. */
  judge: (subject: string, state: State, now: number) => Judgement;
}

export const well: Judgement = { is: "well" };
export const unsure = (why: string): Judgement => ({ is: "unsure", why });
export const removed = (why = "it was removed"): Judgement => ({ is: "removed", why });
export const failing = (name: string, reason: string): Judgement => ({
  is: "failing",
  name,
  reason,
});
