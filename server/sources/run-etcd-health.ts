import { watchEtcdCertificates } from "./certificates/holders";
import { membersOf } from "@/lib/kinds/etcd-member/member";
import type { EtcdConfig } from "../config/config";
import type { Observer } from "../probing/observer";
import { pause } from "../util/signals";
import type { SourceContext, SourceKind } from "./context";
import { ANSWER_MS, type Answer } from "./etcd/health/answer";
import { EtcdAsker, type Addresses } from "./etcd/health/etcd-asker";
import { Survey } from "./etcd/health/survey";

const POLL_MS = { status: 1000, metrics: 2000 };

/** One etcd, however many entries of the config name it. */
interface EtcdPlan extends Addresses {
  name: string;
  watches: string[];
  backs: string[];
}

export const etcdHealthSources: SourceKind = {
  wanted: ({ etcd }) =>
    plansOf(etcd).map((plan) => ({
      name: `health of etcd ${plan.name}`,
      isImplied: true,
      config: plan,
      run: (context) => runEtcdHealth(plan, context),
    })),
  sweep({ etcd }, { reporter, state }) {
    const wanted = plansOf(etcd).map(({ name }) => name);
    for (const name of state().etcds.keys()) {
      if (!wanted.includes(name)) reporter.emit({ type: "etcd.removed", etcd: name });
    }
  },
};

/** Entries that share an address are one etcd. It has the name and the credentials of the first. */
function plansOf(entries: readonly EtcdConfig[]): EtcdPlan[] {
  const plans: EtcdPlan[] = [];
  for (const { name, username, password, tls, endpoints, metrics = [], cluster } of entries) {
    const own = [...endpoints, ...metrics];
    let plan = plans.find((each) =>
      [...each.endpoints, ...(each.metrics ?? [])].some((url) => own.includes(url)),
    );
    if (!plan) {
      plan = { name, endpoints: [], watches: [], backs: [] };
      plans.push(plan);
    }
    // One that is given by its metrics alone has no credentials to offer.
    if (plan.endpoints.length === 0)
      Object.assign(plan, { username, password, tls: tls ?? plan.tls });
    plan.endpoints = [...new Set([...plan.endpoints, ...endpoints])];
    plan.metrics = [...new Set([...(plan.metrics ?? []), ...metrics])];
    if (endpoints.length > 0) plan.watches.push(name);
    if (cluster !== undefined && !plan.backs.includes(cluster)) plan.backs.push(cluster);
  }
  return plans;
}

async function runEtcdHealth(plan: EtcdPlan, context: SourceContext): Promise<void> {
  const { reporter, state, observer, signal } = context;
  const { name: etcd, watches, backs } = plan;
  reporter.emit({ type: "etcd.configured", etcd, watches, backs });
  // Where there is a watch, it looks at them.
  if (watches.length === 0) watchEtcdCertificates(plan, context);
  const survey = new Survey(etcd, reporter, {
    members: membersOf(state().etcdMembers, etcd).map(({ name }) => name),
    space: state().etcds.get(etcd)?.space?.is,
  });
  const asker = new EtcdAsker(plan, signal);
  for (;;) {
    const started = performance.now();
    const lostBefore = observer.lostMs();
    const answers = await asker.ask();
    if (signal.aborted) return;
    survey.hear(
      isOwnFailure(answers, observer, lostBefore) ? undefined : answers,
      performance.now(),
    );
    const pollMs = POLL_MS[asker.readsMetrics ? "metrics" : "status"];
    await pause(Math.max(started + pollMs - performance.now(), 0), signal);
  }
}

/** A member that fails while this process is stalled, or short of descriptors, is not to blame. */
function isOwnFailure(answers: readonly Answer[], observer: Observer, lostBefore: number): boolean {
  if (answers.every(({ is }) => is !== "failed")) return false;
  try {
    observer.requireDescriptors();
  } catch (shortage) {
    return observer.isOwnTrouble(shortage);
  }
  return observer.lostMs() - lostBefore > ANSWER_MS / 2 || observer.isWaking();
}
