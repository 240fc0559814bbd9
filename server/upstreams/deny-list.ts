import { BlockList, isIPv6 } from "node:net";

/** Tells whether an IP address is in any of `ranges`, which are CIDR ranges or single addresses. */
export function denyList(ranges: readonly string[]): (ip: string) => boolean {
  const denied = blockList(ranges);
  // A connection to the unspecified address goes to loopback.
  const aliases = [
    { of: "127.0.0.1", list: blockList(["0.0.0.0"]) },
    { of: "::1", list: blockList(["::"]) },
  ].filter(({ of }) => denied.check(of, familyOf(of)));
  const lists = [denied, ...aliases.map(({ list }) => list)];

  return (ip) => {
    const address = ip.replace(/%.*/, "");
    // BlockList holds an IPv4-mapped IPv6 address against the IPv4 rules too.
    return lists.some((list) => list.check(address, familyOf(address)));
  };
}

function blockList(ranges: readonly string[]): BlockList {
  const list = new BlockList();
  for (const range of ranges) {
    const [address = "", bits] = range.split("/");
    if (bits === undefined) list.addAddress(address, familyOf(address));
    else list.addSubnet(address, Number(bits), familyOf(address));
  }
  return list;
}

function familyOf(address: string): "ipv4" | "ipv6" {
  return isIPv6(address) ? "ipv6" : "ipv4";
}
