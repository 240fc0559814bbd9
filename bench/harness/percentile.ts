/** The least sample that `share` of them do not exceed. There must be some. */
export function percentile(samples: ArrayLike<number>, share: number): number {
  const sample =
    Float64Array.from(samples).sort()[Math.max(0, Math.ceil(samples.length * share) - 1)];
  if (sample === undefined) throw new Error("nothing was measured");
  return sample;
}
