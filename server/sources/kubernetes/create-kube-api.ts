import type { X509Certificate } from "node:crypto";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { TLSSocket } from "node:tls";
import type { ClusterAccess } from "@/server/config/config";
import { errorCode } from "@/server/util/errors";
import { Refused } from "../watch/source";
import type { KubeApi, RequestOptions } from "./api";
import {
  abortable,
  CredentialStore,
  type CredentialOptions,
  type Credentials,
  type CredentialSource,
} from "./credentials/credential-store";
import { dialGuard, proxyAgent } from "./credentials/route";
import { TlsSettings } from "./credentials/tls-settings";

/** Below the minute after which many load balancers drop an idle connection without a word. */
const IDLE_MS = 30_000;

/** Hears of each new connection's certificates. One that an exec plugin renews is left out. */
export type CertificateListener = (met: {
  host: string;
  server?: X509Certificate;
  client?: string;
}) => void;

interface ApiOptions extends CredentialOptions {
  onCertificates?: CertificateListener;
}

/** Never throws: whatever is wrong with the credentials is a `Refused` from each `get`. */
export function createKubeApi(cluster: ClusterAccess, options?: ApiOptions): KubeApi {
  return kubeApiWith(new CredentialStore(cluster, options), options);
}

export function kubeApiWith(
  store: CredentialSource,
  { env = process.env, onCertificates }: ApiOptions = {},
): KubeApi {
  const tls = new TlsSettings(env);
  // Node pools by address, CA and client certificate, so a rotated one gets new connections.
  const plainPool = new http.Agent({ keepAlive: true, timeout: IDLE_MS });
  const securePool = new https.Agent({ keepAlive: true, timeout: IDLE_MS });

  function send(path: string, credentials: Credentials, request: RequestOptions) {
    const { signal, newConnection, accept = "application/json" } = request;
    const { route, identity } = credentials;
    const url = new URL(route.server);
    const secure = url.protocol === "https:";
    const pool = secure ? securePool : plainPool;
    const headers = {
      ...credentials.headers,
      ...(identity.authorization && { authorization: identity.authorization }),
      accept,
      ...(request.gzip && { "accept-encoding": "gzip" }),
      ...(request.review && { "content-type": "application/json" }),
      "user-agent": "watchglass",
    };

    return new Promise<IncomingMessage>((resolve, reject) => {
      const lookup = dialGuard(route, reject);
      const agent = route.proxy
        ? proxyAgent(route.proxy, secure, { signal, lookup })
        : !newConnection && pool;
      const target = {
        path: url.pathname.replace(/\/$/, "") + path,
        method: request.review ? "POST" : "GET",
        headers,
        agent,
        signal,
        lookup,
      };
      const sent = secure
        ? https.request(url, { ...tls.for(credentials), ...target })
        : http.request(url, target);
      sent.end(request.review);
      let answered = false;
      sent.on("response", (response) => {
        answered = true;
        if (newConnection && response.socket instanceof TLSSocket) {
          const server = response.socket.getPeerX509Certificate();
          onCertificates?.({
            host: url.host,
            server,
            client: credentials.call ? undefined : identity.cert,
          });
        }
        resolve(response);
      });
      sent.on("error", (error) => {
        if (answered) return;
        // The server may close an idle connection just as we take it from the pool.
        if (sent.reusedSocket && isClosed(error)) {
          resolve(send(path, credentials, { ...request, newConnection: true }));
        } else reject(explain(error, route.proxy !== undefined));
      });
    });
  }

  return {
    get server() {
      return store.server;
    },
    async get(path, request) {
      request.signal.throwIfAborted();
      const credentials = await store.current(request.signal);
      const response = await abortable(send(path, credentials, request), request.signal);
      if (response.statusCode === 401) store.rejected(credentials);
      return response;
    },
    close() {
      store.close();
      plainPool.destroy();
      securePool.destroy();
    },
  };
}

function isClosed(error: Error): boolean {
  return errorCode(error) === "ECONNRESET" || errorCode(error) === "EPIPE";
}

function explain(error: Error, proxied: boolean): Error {
  const code = errorCode(error);
  if (code === undefined) {
    // A new error, because the SOCKS client's has the proxy's password among its fields.
    return proxied ? new Error(`the proxy failed: ${error.message}`) : error;
  }
  if (/ALERT_.*(CERTIFICATE|UNKNOWN_CA)/.test(code)) {
    return new Refused("credentials", "the server did not accept the client certificate");
  }
  if (/CERT|^UNABLE_TO_VERIFY|^INVALID_(CA|PURPOSE)$/.test(code)) {
    return new Refused("tls", `the server's certificate is not trusted: ${error.message.trim()}`);
  }
  return error;
}
