import { BlockList, isIPv6 } from "node:net";

/** Tells whether an IP address is in any of `ranges`, which are CIDR ranges or single addresses. */
export function addressRanges(ranges: readonly string[]): (ip: string) => boolean {
  const list = new BlockList();
  for (const range of ranges) {
    const [address = "", bits] = range.split("/");
    if (bits === undefined) list.addAddress(address, familyOf(address));
    else list.addSubnet(address, Number(bits), familyOf(address));
  }
  return (ip) => {
    const address = ip.replace(/%.*/, "");
    // BlockList holds an IPv4-mapped IPv6 address against the IPv4 rules too.
    return list.check(address, familyOf(address));
  };
}

function familyOf(address: string): "ipv4" | "ipv6" {
  return isIPv6(address) ? "ipv6" : "ipv4";
}
