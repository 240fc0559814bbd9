import { z } from "zod";
import type { Tone } from "@/lib/model/assessment";
import type { Summary } from "@/lib/model/fields";
import { condition, kubeSummary, type Condition } from "./kube-summary";

const text = z.string().optional().catch(undefined);

/** A summary may be of a Kubernetes object or of an APISIX value, so each field is read if it fits. */
const glance = z.object({
  name: text,
  uri: text,
  phase: text,
  deletedAt: text,
  replicas: kubeSummary.shape.replicas.catch(undefined),
  conditions: z.array(condition).catch([]),
});

/** What a list shows of an object: a few words, and its conditions. */
export function readObject(summary: Summary = {}): { facts: string[]; conditions: Condition[] } {
  const { name, uri, phase, deletedAt, replicas, conditions } = glance.parse(summary);
  const facts = [
    name,
    uri,
    phase,
    replicas && `${replicas.ready}/${replicas.desired} ready`,
    deletedAt && "being deleted",
  ];
  return { facts: facts.filter((fact) => fact !== undefined), conditions };
}

const goodWhenTrue =
  /^(Ready|Available|Progressing|Established|NamesAccepted|Initialized|ContainersReady|PodScheduled|Complete)$/;
const badWhenTrue = /(Pressure|Unavailable|Failure|Failed|Degraded|Stalled)$/;

/** Whether True is good depends on the type, so a type that is not known gets no colour. */
export function conditionTone({ type, status }: Condition): Tone {
  if (status !== "True" && status !== "False") return "unknown";
  if (goodWhenTrue.test(type)) return status === "True" ? "ok" : "bad";
  if (badWhenTrue.test(type)) return status === "True" ? "bad" : "ok";
  return "off";
}
