import { lookup } from "node:dns";
import { isIP, type LookupFunction } from "node:net";
import type { Route } from "./resolve-route";

export class Denied extends Error {
  constructor(ip: string) {
    super(`not probed: ${ip} is in probes.deny`);
  }
}

/**
 * Holds one request to its route's deny list. It throws `Denied` for an address that is written
 * out, since Node looks none of those up. For a name it gives the look-up to dial with, so that the
 * address that is checked is the one that is dialled.
 */
export function dialGuard(
  { server, proxy, deny }: Route,
  onDenied: (error: Denied) => void,
): LookupFunction | undefined {
  if (!deny) return undefined;
  for (const url of proxy && deny.coversProxy ? [server, proxy] : [server]) {
    const host = hostOf(url);
    if (isIP(host) && deny.has(host)) throw new Denied(host);
  }
  if (proxy && !deny.coversProxy) return undefined;

  return (name, options, answer) => {
    lookup(name, { ...options, all: true }, (error, found) => {
      if (error) {
        answer(error, []);
        return;
      }
      const allowed = found.filter(({ address }) => !deny.has(address));
      const [first] = allowed;
      if (first) {
        answer(null, options.all ? allowed : first.address, first.family);
        return;
      }
      // The order of DNS answers varies, and the reason must not.
      const denied = new Denied(found.map(({ address }) => address).sort()[0] ?? name);
      onDenied(denied);
      answer(denied, []);
    });
  };
}

function hostOf(url: string): string {
  return new URL(url).hostname.replace(/^\[(.*)\]$/, "$1");
}
