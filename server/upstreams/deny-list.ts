import { addressRanges } from "../address-ranges";

/** A connection to the unspecified address goes to loopback. */
const ALIASES = { "127.0.0.1": "0.0.0.0", "::1": "::" };

/** Tells whether dialling an IP address would reach any of `ranges`. */
export function denyList(ranges: readonly string[]): (ip: string) => boolean {
  const isListed = addressRanges(ranges);
  const aliases = Object.entries(ALIASES).flatMap(([of, alias]) => (isListed(of) ? [alias] : []));
  return addressRanges([...ranges, ...aliases]);
}
