export type TimeZone = "utc" | "local";

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

const numbers = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 });
const lists = new Intl.ListFormat("en-GB");

export function formatNumber(value: number): string {
  return numbers.format(value);
}

/** "1 node", "2 nodes". */
export function plural(count: number, one: string, many = `${one}s`): string {
  return `${formatNumber(count)} ${count === 1 ? one : many}`;
}

/** "a, b and c". */
export function formatList(parts: readonly string[]): string {
  return lists.format(parts);
}

/** "a, b, c and 4 more", of `total` things that begin with these. */
export function formatSome(names: readonly string[], total = names.length): string {
  const named = names.slice(0, 3);
  const rest = total - named.length;
  return formatList(rest > 0 ? [...named, `${formatNumber(rest)} more`] : named);
}

/** Starts a sentence, unless it opens with a name that has its own case: etcd, a host or a path. */
export function capitalise(text: string): string {
  return text.replace(/^(?!etcd)[a-z](?=[a-z]*[:,]?(\s|$))/, (first) => first.toUpperCase());
}

/** Puts a label inside a sentence. A name in it keeps its capital. */
export function uncapitalise(label: string): string {
  return label.replace(/^./, (first) => first.toLowerCase());
}

/** How long something has lasted, rounded down: "42 s", "4 min", "2 h 5 min", "3 d". */
export function formatAge(ms: number): string {
  if (ms < MINUTE) return `${Math.max(0, Math.floor(ms / SECOND))} s`;
  if (ms < HOUR) return `${Math.floor(ms / MINUTE)} min`;
  if (ms >= 2 * DAY) return `${Math.floor(ms / DAY)} d`;
  const minutes = Math.floor((ms % HOUR) / MINUTE);
  return `${Math.floor(ms / HOUR)} h${minutes > 0 ? ` ${minutes} min` : ""}`;
}

/** A length of time that will be quoted, in two units: "1 min 24 s", "3 h 5 min", "2 d 23 h". */
export function formatLength(ms: number): string {
  if (ms > 0 && ms < SECOND) return "under 1 s";
  const rest = ms >= 2 * DAY ? ms % DAY : ms >= MINUTE && ms < HOUR ? ms % MINUTE : 0;
  const unit = ms >= 2 * DAY ? HOUR : SECOND;
  if (rest < unit) return formatAge(ms);
  return `${formatAge(ms)} ${formatAge(rest - (rest % unit))}`;
}

/** A measured or configured length of time: "0.4 ms", "120 ms", "1.5 s", "5 min". */
export function formatDuration(ms: number): string {
  if (ms < 10) return `${formatNumber(ms)} ms`;
  if (Math.round(ms) < SECOND) return `${Math.round(ms)} ms`;
  if (ms < 2 * MINUTE) return `${formatNumber(ms / SECOND)} s`;
  return formatAge(ms);
}

/** "03:12:40", with the date in front unless it is the day of `now`. */
export function formatTime(epochMs: number, zone: TimeZone, now = epochMs): string {
  const [date, clock] = dateAndClock(epochMs, zone);
  return date === dateAndClock(now, zone)[0] ? clock : `${date} ${clock}`;
}

/** "2026-03-01 03:12:40 UTC" or "… UTC+05:30": a moment that needs nothing beside it to be read. */
export function formatMoment(epochMs: number, zone: TimeZone): string {
  const offset = zone === "utc" ? 0 : -new Date(epochMs).getTimezoneOffset() * MINUTE;
  const size = dateAndClock(Math.abs(offset), "utc")[1].slice(0, 5);
  const name = offset === 0 ? "UTC" : `UTC${offset > 0 ? "+" : "-"}${size}`;
  return `${dateAndClock(epochMs, zone).join(" ")} ${name}`;
}

/** How far a zone's clocks are ahead of UTC at a moment. */
export function zoneOffset(epochMs: number, zone: TimeZone): number {
  return zone === "utc" ? 0 : -new Date(epochMs).getTimezoneOffset() * MINUTE;
}

function dateAndClock(epochMs: number, zone: TimeZone): [string, string] {
  const iso = new Date(epochMs + zoneOffset(epochMs, zone)).toISOString();
  return [iso.slice(0, 10), iso.slice(11, 19)];
}

/** Orders names as people do: `node-2` before `node-10`. */
export const compareNames = new Intl.Collator("en", { numeric: true }).compare;
