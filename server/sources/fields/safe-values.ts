// Which values of a watched object may be shown. The names of its fields always may.

const CREDENTIAL_PARTS =
  /passw|passphrase|(pass|pin)code|pwd|secret|token|credential|(api|access)_?key|private|cookie/i;
const CREDENTIAL_WORDS = new Set(
  "pass auth authn authorization key keys cert certs pin otp totp salt seed signature session jwt hmac dsn".split(
    " ",
  ),
);
/** These hold whatever their owner put there. One object may carry another, so at any depth. */
const FREE_FORM = /^(data|binaryData|stringData|vars)$|header|annotations/i;
/** As in `envFrom`, and in the `extraEnv` of a chart's values. */
const ENVIRONMENT = /^(envs?|environment)$/i;

/** Whether nothing under a field, or in a kind of object, may ever be shown. */
export function isSecretName(name: string): boolean {
  // APISIX's choice of Host header.
  if (name === "pass_host") return false;
  const words = name.split(/[^A-Za-z]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/);
  return (
    FREE_FORM.test(name) ||
    CREDENTIAL_PARTS.test(name) ||
    words.some((word) => CREDENTIAL_WORDS.has(word.toLowerCase()) || ENVIRONMENT.test(word))
  );
}

/** A bare run of digits may be a PIN, so it is a quantity only among quantities. */
const QUANTITY = /^\d{1,12}(\.\d{1,3})?([mkMGTPE%]|[KMGTPE]i)$/;
const DURATION = /^(\d{1,6}(\.\d{1,3})?(ms|s|m|h|d)){1,3}$/;
const AMOUNT = /^\d{1,12}(\.\d{1,3})?$/;
const AMONG_QUANTITIES = new Set(["limits", "requests", "hard", "used", "capacity", "allocatable"]);

/** The words themselves are listed, since a field that is called `type` may hold anything. */
const ENUMERATIONS = new Set(
  `True False Unknown Always Never IfNotPresent OnFailure RollingUpdate Recreate OnDelete Parallel
  OrderedReady Allow Forbid Replace Fail Ignore Retain Delete Local Cluster None Default ClusterFirst
  ClientIP ClusterIP NodePort LoadBalancer ExternalName TCP UDP SCTP HTTP HTTPS IPv4 IPv6 NoSchedule
  PreferNoSchedule NoExecute In NotIn Exists DoesNotExist Equal DoNotSchedule ScheduleAnyway Pending
  Running Succeeded Failed Active Terminating Bound Released Available Guaranteed Burstable BestEffort
  ReadWriteOnce ReadOnlyMany ReadWriteMany Prefix Exact ImplementationSpecific Push Pull
  roundrobin chash ewma least_conn pass node rewrite http https grpc grpcs tcp udp tls vars header
  cookie consumer vars_combinations var var_combination constant local redis redis-cluster remote_addr
  server_addr consumer_name GET HEAD POST PUT PATCH DELETE OPTIONS`.split(/\s+/),
);

/** `parent` is the name of the field that holds the text's own. */
export function isSafeText(text: string, parent: string): boolean {
  if (text.length > 24) return false;
  return (
    ENUMERATIONS.has(text) ||
    QUANTITY.test(text) ||
    DURATION.test(text) ||
    (AMONG_QUANTITIES.has(parent) && AMOUNT.test(text))
  );
}
