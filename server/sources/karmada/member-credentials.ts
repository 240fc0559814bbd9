import { z } from "zod";
import { messageOf } from "@/server/util/errors";
import { unusable, type KubeApi } from "../kubernetes/api";
import {
  abortable,
  type Credentials,
  type CredentialSource,
} from "../kubernetes/credentials/credential-store";
import { bearer } from "../kubernetes/credentials/identity";
import { environmentProxy, isProxyUrl, type Route } from "../kubernetes/credentials/route";
import { callJson } from "../kubernetes/responses";
import { Refused } from "../watch/source";
import type { MemberAccess } from "./read-member";

const ANSWER_MS = 8000;
/** The least time between two reads, and the most. */
const REREAD = { retryMs: 2000, routineMs: 60_000 };

interface Options extends Partial<typeof REREAD> {
  /** How long the last copy is used once the Secret is gone. It may only be being made again. */
  outliveMs?: number;
  /** Told the Secret's name when it goes missing, and nothing when it is back. */
  onMissing?: (secret?: string) => void;
}

const decoded = z.string().transform((data) => Buffer.from(data, "base64").toString());
const secretSchema = z.object({
  data: z.object({ token: decoded.optional(), caBundle: decoded.optional() }).nullish(),
});

/**
 * A member's credentials, from its Secret on the hub. That is read by name, so that Watchglass needs
 * no right to list Secrets. The last copy stays in use while the hub is down.
 */
export class MemberCredentials implements CredentialSource {
  readonly server: string | undefined;
  private readonly closed = new AbortController();
  private held: Credentials | undefined;
  private lastRead: Promise<Credentials> | undefined;
  /** Monotonic. Infinity while a read is under way. */
  private readAt = -Infinity;
  private refused = false;
  /** Monotonic. */
  private missingSince: number | undefined;

  constructor(
    private readonly hub: KubeApi,
    private readonly access: MemberAccess,
    private readonly isDenied: (ip: string) => boolean,
    private readonly options: Options = {},
  ) {
    this.server = serverOf(access.endpoint);
  }

  current(signal: AbortSignal): Promise<Credentials> {
    const { held } = this;
    const { retryMs, routineMs } = { ...REREAD, ...this.options };
    const restMs = held && !this.refused && this.missingSince === undefined ? routineMs : retryMs;
    if (!this.lastRead || performance.now() - this.readAt >= restMs) {
      this.readAt = Infinity;
      this.lastRead = this.read().finally(() => (this.readAt = performance.now()));
      // With a copy in hand, nobody waits for the read: a slow hub must not slow a member's probe.
      this.lastRead.catch(() => undefined);
    }
    if (held) return Promise.resolve(held);
    const late = () => unusable(`the hub has not sent ${this.secretName} yet`);
    return abortable(this.lastRead, signal, late);
  }

  rejected(credentials: Credentials): void {
    if (credentials === this.held) this.refused = true;
  }

  close(): void {
    this.closed.abort();
  }

  private get secretName(): string {
    return `Secret ${this.access.secret.namespace}/${this.access.secret.name}`;
  }

  private async read(): Promise<Credentials> {
    const { data } = await this.fetchSecret();
    if (this.missingSince !== undefined) this.options.onMissing?.();
    this.missingSince = undefined;
    // Should the new content be unusable, that is what the next probe has to say.
    this.held = undefined;
    this.refused = false;
    if (!data?.token) throw unusable(`${this.secretName} has no token`);
    const route = this.routeWith(data.caBundle);
    // Like kubectl, send no credentials in the clear.
    const identity = route.server.startsWith("http:") ? {} : { authorization: bearer(data.token) };
    this.held = { route, identity, headers: {} };
    return this.held;
  }

  private async fetchSecret() {
    const { namespace, name } = this.access.secret;
    const options = { signal: this.closed.signal, patienceMs: ANSWER_MS };
    try {
      return await callJson(
        this.hub,
        ({ core }) => core.readNamespacedSecret(name, namespace),
        secretSchema,
        options,
      );
    } catch (error) {
      const refusal = error instanceof Refused ? error.reason : undefined;
      if (refusal === "permission") this.held = undefined;
      if (refusal === "not-found") this.noteMissing();
      throw unusable(`${this.secretName} cannot be read from the hub: ${messageOf(error)}`, error);
    }
  }

  private noteMissing(): void {
    const { outliveMs = 0, onMissing } = this.options;
    if (this.missingSince === undefined) onMissing?.(this.secretName);
    this.missingSince ??= performance.now();
    if (performance.now() - this.missingSince >= outliveMs) this.held = undefined;
  }

  private routeWith(caBundle: string | undefined): Route {
    const { server } = this;
    const { insecure, proxy } = this.access;
    if (!server) throw unusable("its apiEndpoint is not an http(s) URL without credentials");
    if (proxy && !isProxyUrl(proxy)) {
      throw unusable("its proxyURL is not an http://, https:// or socks5:// URL");
    }
    const ca = insecure || caBundle === "" ? undefined : caBundle;
    if (ca && !ca.includes("-----BEGIN ")) {
      throw unusable(`the caBundle of ${this.secretName} is not PEM`);
    }
    const deny = { has: this.isDenied, coversProxy: proxy !== undefined };
    return { server, insecure, ca, deny, proxy: proxy ?? environmentProxy(server, process.env) };
  }
}

function serverOf(endpoint: string): string | undefined {
  const url = URL.parse(endpoint.includes("://") ? endpoint : `https://${endpoint}`);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) return undefined;
  return url.origin + url.pathname.replace(/\/+$/, "");
}
