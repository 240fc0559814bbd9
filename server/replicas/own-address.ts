import { networkInterfaces } from "node:os";
import { bracketed, isEveryAddress } from "../util/address";

/** Where the other replicas can reach one that listens on this host and port, as `host:port`. */
export function ownAddress(host: string, port: number): string {
  const outer = Object.values(networkInterfaces())
    .flatMap((addresses) => addresses ?? [])
    .filter(({ internal, scopeid }) => !internal && !scopeid);
  const found = outer.find(({ family }) => family === "IPv4") ?? outer[0];
  const guessed = isEveryAddress(host) ? (found?.address ?? "127.0.0.1") : host;
  const given = process.env.WATCHGLASS_REPLICA_HOST ?? "";
  return `${bracketed(given === "" ? guessed : given)}:${port}`;
}
