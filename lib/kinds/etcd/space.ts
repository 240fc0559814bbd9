import type { Database, Etcd } from "./etcd";

const NEAR_QUOTA = 0.8;
const DEFAULT_QUOTA = 2 * 2 ** 30;
/** Free pages in a file that is a smaller share of its quota than this harm nobody. */
const WORTH_DEFRAGMENTING = 0.25;
/** Each compaction frees pages that then fill again, so the warning ends later than it begins. */
const IN_USE = { begins: 0.5, ends: 0.75 };

export type Space = NonNullable<Etcd["space"]>["is"];

/** The quota counts the whole file, free pages and all. */
export function spaceOf({ size, inUse, quota }: Database, was?: Space): Space | undefined {
  if (quota !== undefined && size >= quota * NEAR_QUOTA) return "near_quota";
  if (inUse === undefined || size < (quota ?? DEFAULT_QUOTA) * WORTH_DEFRAGMENTING)
    return undefined;
  return inUse < size * IN_USE[was === "mostly_free" ? "ends" : "begins"]
    ? "mostly_free"
    : undefined;
}

/** How full it is, and what to do about that. */
export function describeSpace({ member, size, inUse = size, quota }: Database): string {
  const share = quota ? `, ${percent(size, quota)} of its ${formatBytes(quota)} quota` : "";
  const holds = `the database of ${member} is ${formatBytes(size)}${share}`;
  return inUse < size * IN_USE.ends
    ? `${holds}, and ${percent(size - inUse, size)} of it is free pages. Run etcdctl defrag on one member at a time`
    : `${holds}. Compact its history and run etcdctl defrag, or raise --quota-backend-bytes`;
}

function percent(part: number, whole: number): string {
  return `${Math.round((part / whole) * 100)}%`;
}

export function formatBytes(bytes: number): string {
  const power = Math.min(Math.max(Math.floor(Math.log2(bytes) / 10), 1), 3);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${"KMG".charAt(power - 1)}iB`;
}
