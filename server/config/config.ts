import type { Labels } from "@/lib/model/labels";
import type { AlertKind, ReceiverType } from "@/lib/alerts/alert";
import type { StaticUpstream } from "./upstream-schema";

/** A validated config: durations are milliseconds, paths are absolute, defaults are filled in. */
export interface Config {
  server: ServerConfig;
  /** Absent unless the file sets it, which listening beyond loopback requires. */
  auth?: { mode: "none" } | TokenAuth | ProxyAuth | OidcAuth;
  /** `maxSize` is in bytes. */
  history: { dir: string; retention: number; maxSize: number; postgres?: string };
  probes: ProbesConfig;
  changes: ChangesConfig;
  sites: SiteConfig[];
  etcd: EtcdConfig[];
  apisixFiles: ApisixFileConfig[];
  upstreams: StaticUpstream[];
  clusters: ClusterConfig[];
  /** Absent unless the file sets it, and then nothing is judged. */
  alerts?: AlertsConfig;
}

/** The name under which the heartbeat's URL is listed among the receivers. */
export const HEARTBEAT = "heartbeat";

export interface AlertsConfig {
  fireAfter: number;
  resolveAfter: number;
  groupWait: number;
  receivers: ReceiverConfig[];
  heartbeat?: { interval: number; url?: string };
}

/** Its URL, headers and routing key are secrets. */
export interface ReceiverConfig {
  name: string;
  type: ReceiverType;
  /** What is posted to, which for Alertmanager ends in `/api/v2/alerts`. */
  url: string;
  headers: Record<string, string>;
  labels: Record<string, string>;
  routingKey?: string;
  kinds: AlertKind[];
  match?: Labels;
  minSeverity?: "warning" | "critical";
}

interface ServerConfig {
  host: string;
  /** 0 is any free port. */
  port: number;
  /** Empty at the root, and otherwise like `/tools/watchglass`. */
  basePath: string;
  /** Where browsers reach it, with the base path and no final "/". */
  publicUrl?: string;
  allowedHosts: string[];
  /** As CSP's `frame-ancestors` takes them. */
  frameAncestors: string[];
}

/** Tells an embed token from the server's own, to us and to a scanner of secrets. */
export const EMBED_PREFIX = "wge_";

interface TokenAuth {
  mode: "token";
  token: string;
  sessionLifetime: number;
  /** CIDR ranges and addresses whose forwarded headers are believed. */
  trustedProxies: string[];
}

/** Users have names, and their groups decide what they may do. */
export interface GroupAuth extends Omit<TokenAuth, "mode" | "token"> {
  /** Lets scripts read without being a user. */
  token?: string;
  /** In these two, `*` is every user. */
  editorGroups: string[];
  viewerGroups: string[];
}

export interface ProxyAuth extends GroupAuth {
  mode: "proxy";
  userHeader: string;
  groupsHeader: string;
}

export interface OidcAuth extends GroupAuth {
  mode: "oidc";
  issuer: string;
  clientId: string;
  /** A public client has none. */
  clientSecret?: string;
  /** Beside `openid`. Without them, the provider's own list decides. */
  scopes?: string[];
  userClaim?: string;
  groupsClaim: string;
}

/** APISIX's `checks`. */
export type Checks = NonNullable<StaticUpstream["checks"]>;

/** Paths of fields, in which `*` stands for any text, whose values a change shows or does not. */
export interface ChangesConfig {
  show: string[];
  hide: string[];
}

/** What holds for the probes of every upstream. */
export interface ProbesConfig {
  /** For upstreams without checks, unless their etcd source has its own. It has an `active` block. */
  defaultCheck?: Checks;
  /** Probes a second, over all sources. Absent for no cap. */
  maxRate?: number;
  /** Probes a second of any one IP address and port. */
  maxRatePerAddress: number;
  /** CIDR ranges and single addresses that are never dialled. */
  deny: string[];
  /** The HTTP methods that a probe may use, in capitals. */
  methods: string[];
}

/** A place from which agents probe. Its token is a secret. */
export interface SiteConfig {
  name: string;
  token: string;
}

/** One instance of APISIX. */
export interface GatewayConfig {
  /** The base URL of its Control API, without a final "/". */
  control: string;
  /** The URL of its Prometheus metrics. */
  metrics?: string;
  /** How long its config may be behind. */
  staleAfter: number;
  /** As in `3.9` or `3.9.1`. Without it, the gateway is asked. */
  version?: string;
}

/** Whose a source or a cluster is. */
export interface Owned {
  labels?: Labels;
  /** The names of the labels that are taken from its objects. */
  labelsFrom?: string[];
  runbook?: string;
}

export interface EtcdConfig extends Owned {
  name: string;
  /** `scheme://host:port`, all with the same scheme. Empty if it is given by `metrics` alone. */
  endpoints: string[];
  /** Each member's `--listen-metrics-urls`, without `/metrics`. */
  metrics?: string[];
  /** The cluster that keeps its objects in this etcd. */
  cluster?: string;
  /** Ends in "/" in the apisix layout. In the raw layout it is as given, and may be empty. */
  prefix: string;
  layout: "apisix" | "raw";
  probe: boolean;
  /** Whose agents probe its nodes. Absent for the server itself. */
  site?: string;
  /** The clusters whose pods its upstreams lead to. Absent for any. */
  fronts?: string[];
  /** Empty in the raw layout. */
  gateways: GatewayConfig[];
  /** For this source's upstreams without checks. It has an `active` block. */
  defaultCheck?: Checks;
  /** How often the cache is compared with the store. */
  audit: number;
  username?: string;
  password?: string;
  /** Paths of PEM files, and the name that etcd's certificate has, if not that of the endpoint. */
  tls?: { ca?: string; cert?: string; key?: string; sni?: string };
}

/** What any source of APISIX's config has. */
export type ApisixSource = Pick<
  EtcdConfig,
  "name" | "probe" | "site" | "gateways" | "defaultCheck" | keyof Owned
>;

/** A standalone gateway's `apisix.yaml` or `apisix.json`. */
export interface ApisixFileConfig extends ApisixSource {
  file: string;
}

/** The id of the watch that `karmada: true` adds to a cluster. */
export const MEMBERS_WATCH = "karmada-members";

/** Where a cluster's address and credentials come from. */
export interface ClusterAccess {
  /** Merged as kubectl merges `KUBECONFIG`. Absent with `inCluster`. */
  kubeconfig?: string[];
  /** Absent for the context that is current when the kubeconfig is first read. */
  context?: string;
  inCluster?: boolean;
}

export interface ClusterConfig extends ClusterAccess, Owned {
  name: string;
  inCluster: boolean;
  /** How often each watch's cache is compared with the API server. */
  audit: number;
  probe: ProbeConfig;
  /** It is a Karmada control plane, whose members are monitored too. */
  karmada: boolean;
  /** Whether it gets the watches that the checks of its control plane need. */
  builtInWatches: boolean;
  /** The origin of each API server behind the cluster's address. */
  apiServers: string[];
  /** How long an object may stay in a state that is normal during a rollout. */
  grace: number;
  /** Whether the messages of Kubernetes Events are kept. */
  eventMessages: boolean;
  watch: WatchConfig[];
}

export interface ProbeConfig {
  interval: number;
  timeout: number;
  failureThreshold: number;
  successThreshold: number;
}

export interface WatchConfig {
  /** Has no "/", so `CLUSTER/ID` is unique even where a cluster's name has one. */
  id: string;
  resource: string;
  /** Absent for all namespaces. */
  namespace?: string;
  name?: string;
  labelSelector?: string;
  fieldSelector?: string;
  /** Whether its unhealthy objects page. By default only cluster nodes and APIServices do. */
  page?: boolean;
}
