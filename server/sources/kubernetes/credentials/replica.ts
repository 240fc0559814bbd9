import type { Credentials, CredentialSource } from "./credential-store";
import { environmentProxy, hostOf } from "./route";

/**
 * A cluster's credentials, sent to one of its API servers. That must prove that it is the cluster:
 * its certificate is checked for the cluster's name, and need not hold its own address.
 */
export function forReplica(cluster: CredentialSource, server: string): CredentialSource {
  const originals = new WeakMap<Credentials, Credentials>();
  return {
    server,
    async current(signal) {
      const original = await cluster.current(signal);
      const { route } = original;
      const serverName = route.serverName ?? hostOf(route.server);
      // NO_PROXY may cover one of the two addresses and not the other.
      const isOwnProxy = route.proxy && route.proxy !== environmentProxy(route.server, process.env);
      const proxy = isOwnProxy ? route.proxy : environmentProxy(server, process.env);
      const credentials = { ...original, route: { ...route, server, serverName, proxy } };
      originals.set(credentials, original);
      return credentials;
    },
    rejected: (credentials) => cluster.rejected(originals.get(credentials) ?? credentials),
    close: () => undefined,
  };
}
