import { z } from "zod";
import { formatDuration, formatNumber } from "../util/format";

const positive = z.number().positive();

/** Fewer probes are made than the checks ask for. */
export const stretch = z.strictObject({
  /** What limits them: the machine, or `probes.maxRate`. */
  cause: z.enum(["machine", "maxRate"]),
  /** Both are probes a second. */
  asked: positive,
  made: positive,
  /** Shorter intervals have become about this long. Longer ones are kept. */
  intervalMs: positive,
});
export type Stretch = z.infer<typeof stretch>;

export const stretchCauses: Record<Stretch["cause"], string> = {
  machine: "this machine cannot keep up",
  maxRate: "probes.maxRate holds them back",
};

export function describeStretch({ asked, made, intervalMs }: Stretch): string {
  const rate = (perSecond: number) => (perSecond < 1 ? String(perSecond) : formatNumber(perSecond));
  const factor = asked / made < 1.1 ? "slightly" : `${formatNumber(asked / made)}× on average`;
  return `The checks ask for ${rate(asked)} probes a second and get ${rate(made)}. Intervals are stretched ${factor}, the shortest to about ${formatDuration(intervalMs)}.`;
}
