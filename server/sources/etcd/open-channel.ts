import { readFile } from "node:fs/promises";
import { isIP, type Socket } from "node:net";
import { checkServerIdentity, createSecureContext, type PeerCertificate } from "node:tls";
import * as grpc from "@grpc/grpc-js";
import type { EtcdConfig } from "@/server/config/config";
import { messageOf } from "@/server/util/errors";
import { onAbort } from "@/server/util/signals";
import { Refused } from "../watch/source";

/** A gRPC channel to one member. When the signal aborts, its socket is gone too. */
export async function openChannel(endpoint: string, tls: EtcdConfig["tls"], signal: AbortSignal) {
  const { protocol, hostname, port } = new URL(endpoint);
  const secure = protocol === "https:" ? await tlsOptions(endpoint, tls) : undefined;
  const credentials = secure
    ? grpc.credentials.createFromSecureContext(secure.secureContext, secure)
    : grpc.credentials.createInsecure();
  signal.throwIfAborted();

  const sockets = tieSockets(credentials, signal);

  // A URL drops its scheme's usual port, and gRPC would then dial 443.
  const target = `dns:${hostname}:${port || (secure ? 443 : 80)}`;
  const channel = new grpc.Channel(target, credentials, {
    // Without a pool of its own, a new channel would be handed the dead connection of the last.
    "grpc.use_local_subchannel_pool": 1,
    // A catch-up batch holds up to 1,000 revisions, whatever their size.
    "grpc.max_receive_message_length": -1,
    "grpc-node.max_session_memory": Number.MAX_SAFE_INTEGER,
    // The default of 64 KiB allows under 1 MB/s at 80 ms of latency.
    "grpc-node.flow_control_window": 2 ** 20,
    // Otherwise `http_proxy` is followed without a word, even to loopback and with the password.
    "grpc.enable_http_proxy": 0,
    "grpc.service_config_disable_resolution": 1,
    "grpc.enable_channelz": 0,
    "grpc.enable_retries": 0,
    ...(secure && { "grpc.ssl_target_name_override": secure.servername }),
  });
  onAbort(signal, () => channel.close());
  return { channel, bytesRead: () => sockets.reduce((sum, socket) => sum + socket.bytesRead, 0) };
}

/** How to dial a member over TLS. Its certificate must name `tls.sni`, or else the URL's host. */
export async function tlsOptions(url: string, tls: EtcdConfig["tls"]) {
  const name = tls?.sni ?? new URL(url).hostname.replace(/^\[|\]$/g, "");
  try {
    const [ca, key, cert] = await Promise.all(
      [tls?.ca, tls?.key, tls?.cert].map(async (file) => (file ? readFile(file) : undefined)),
    );
    return {
      // As in etcd's own client, the CA may be an intermediate one.
      secureContext: createSecureContext({ ca, key, cert, allowPartialTrustChain: true }),
      // TLS forbids an address as the server name. The certificate is still checked against it.
      servername: isIP(name) ? "etcd" : name,
      checkServerIdentity: (_sent: string, certificate: PeerCertificate) =>
        checkServerIdentity(name, certificate),
    };
  } catch (error) {
    throw new Refused("tls", `cannot use the TLS files: ${messageOf(error)}`);
  }
}

/**
 * Lets no socket outlast the signal, and gives a list that gains each one.
 *
 * grpc-js has no public way to count the bytes of a message that is still arriving, which tells a
 * slow link from a dead one, or to end a socket whose peer is silent. The credentials' connector is
 * the one place where it shows its sockets. That is private, so package.json pins grpc-js exactly.
 */
function tieSockets(credentials: grpc.ChannelCredentials, signal: AbortSignal): Socket[] {
  const sockets: Socket[] = [];
  const createConnector = credentials._createSecureConnector.bind(credentials);
  credentials._createSecureConnector = (...args) => {
    const connector = createConnector(...args);
    const connect = connector.connect.bind(connector);
    const waitForReady = connector.waitForReady.bind(connector);
    // A channel that is closed after a failure dials once more, and this comes before each dial.
    connector.waitForReady = async () => {
      await waitForReady();
      signal.throwIfAborted();
    };
    connector.connect = (socket) => {
      sockets.push(socket);
      // Closing a channel waits for the peer to close too, which on a silent link is never.
      onAbort(signal, () => socket.destroy());
      return connect(socket);
    };
    return connector;
  };
  return sockets;
}
