import type { HealthAnswer, ObservedState, Readiness } from "@/lib/kinds/cluster/cluster";
import { impliedBy } from "@/lib/kinds/cluster/readiness";
import { toAnswer, type Reply } from "./ask-health";

const DRAINING = "an API server is shutting down and still serving";
const CHECKS_IN_REASON = 4;

export interface Observation {
  observed: ObservedState;
  implies: Readiness;
  failedChecks: string[];
  reason: string;
  readyz: HealthAnswer;
  latencyMs?: number;
}

type Ask = (path: string) => Promise<Reply>;
type Answered = Extract<Reply, { kind: "answered" }>;

/** One look at a cluster, in two requests at most. Undefined when our own trouble spoilt it. */
export async function observeHealth(ask: Ask): Promise<Observation | undefined> {
  const readyz = await ask("/readyz");
  if (readyz.kind !== "answered") return judge(readyz);
  // /healthz is deprecated, and blind to a shutdown. It is for servers that have no /readyz.
  if (readyz.status === 404) return judge(await ask("/healthz"));
  if (!mayBeDraining(readyz)) return judge(readyz);

  const rest = await ask("/readyz?exclude=shutdown");
  if (rest.kind === "ownTrouble") return undefined;
  if (rest.kind !== "answered") return judge(readyz);
  if (passes(rest)) {
    const reason = `${DRAINING} (/readyz passes without its shutdown check)`;
    return { ...observation(readyz, "draining", reason), failedChecks: ["shutdown"] };
  }
  return judge(rest.body.failedChecks.length > 0 ? rest : readyz);
}

/** A failure whose body does not tell whether shutdown is all that is wrong. */
function mayBeDraining({ status, body }: Answered): boolean {
  const othersFail = body.failedChecks.some((name) => name !== "shutdown");
  return status >= 500 && !othersFail && !onlyShutdownFails(body);
}

function onlyShutdownFails({ complete, failedChecks }: Answered["body"]): boolean {
  return complete && failedChecks.join() === "shutdown";
}

function passes({ status, body }: Answered): boolean {
  return status === 200 && body.passed;
}

function judge(reply: Reply): Observation | undefined {
  switch (reply.kind) {
    case "answered":
      return judgeAnswer(reply);
    case "failed":
      return observation(reply, "unreachable", reply.error);
    case "misconfigured":
      return observation(reply, "misconfigured", reply.error);
    case "noCredentials":
    case "denied":
      return observation(reply, "unauthorized", reply.error);
    case "untrusted":
      // Something answers there, and the fault may as well be in our CA as in its certificate.
      return { ...observation(reply, "unreachable", reply.error), implies: "Unknown" };
    case "ownTrouble":
      return undefined;
  }
}

function judgeAnswer(reply: Answered): Observation {
  const { path, status, body } = reply;
  if (passes(reply)) return observation(reply, "ready", `${path} passes`);
  if (status === 401)
    return observation(reply, "unauthorized", "our credentials are refused (401)");
  if (status === 403) return observation(reply, "unauthorized", `we may not read ${path} (403)`);
  if (status >= 500 && onlyShutdownFails(body)) return observation(reply, "draining", DRAINING);
  return observation(reply, "notReady", whyNotReady(reply));
}

function whyNotReady({ path, status, body: { failedChecks } }: Answered): string {
  if (failedChecks.length > 0) {
    const more = failedChecks.length - CHECKS_IN_REASON;
    const names = failedChecks.slice(0, CHECKS_IN_REASON).join(", ");
    return `failing checks: ${names}${more > 0 ? ` and ${more} more` : ""}`;
  }
  if (status === 404 && path === "/healthz") return "neither /readyz nor /healthz exists (404)";
  if (status >= 300 && status < 400) return `${path} answered with a redirect (${status})`;
  if (status < 300) return `${path} answered ${status}, but not with a health report`;
  return `${path} answered ${status}`;
}

function observation(reply: Reply, observed: ObservedState, reason: string): Observation {
  const readyz = toAnswer(reply);
  const latencyMs = reply.kind === "answered" ? reply.latencyMs : undefined;
  const { failedChecks } = readyz;
  return { observed, implies: impliedBy(observed), failedChecks, reason, readyz, latencyMs };
}
