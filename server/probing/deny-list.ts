import { addressRanges } from "../util/address";

/** A connection to the unspecified address goes to loopback. */
const ALIASES = { "127.0.0.1": "0.0.0.0", "::1": "::" };
/** A look at the ranges is too slow for every probe, so up to this many answers are kept. */
const MOST_KEPT = 100_000;

/** Tells whether dialling an IP address would reach any of `ranges`. */
export function denyList(ranges: readonly string[]): (ip: string) => boolean {
  const isListed = addressRanges(ranges);
  const aliases = Object.entries(ALIASES).flatMap(([of, alias]) => (isListed(of) ? [alias] : []));
  const isDenied = addressRanges([...ranges, ...aliases]);
  const kept = new Map<string, boolean>();
  return (ip) => {
    let answer = kept.get(ip);
    if (answer === undefined) {
      if (kept.size >= MOST_KEPT) kept.clear();
      kept.set(ip, (answer = isDenied(ip)));
    }
    return answer;
  };
}
