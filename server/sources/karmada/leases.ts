import { KARMADA_AGENTS_WATCH, KARMADA_MANAGER_WATCH } from "@/lib/kinds/cluster/built-in";
import { memberName } from "@/lib/kinds/cluster/cluster";
import { KARMADA_AGENT, KARMADA_MANAGER } from "@/lib/kinds/controller/controller";
import type { BuiltIn } from "../kubernetes/built-in/built-in";
import { ControllerLeases, named } from "../kubernetes/built-in/controller-leases";
import { LEASES, LeaseWatch, type Lease } from "../kubernetes/built-in/lease-watch";

const manager: BuiltIn = {
  id: KARMADA_MANAGER_WATCH,
  checks: `the ${KARMADA_MANAGER}`,
  selection: { resource: LEASES, namespace: "karmada-system", name: KARMADA_MANAGER },
  consumer: (context) =>
    new LeaseWatch(context, [
      new ControllerLeases(context, named(context.config.name, [KARMADA_MANAGER])),
    ]),
};

/** A Pull member's agent keeps a Lease of the member's name. A Push member has none. */
const agents: BuiltIn = {
  id: KARMADA_AGENTS_WATCH,
  checks: "the agents of the Pull members",
  selection: { resource: LEASES, namespace: "karmada-cluster" },
  consumer(context) {
    const hub = context.config.name;
    function agentsOf(leases: Lease[]) {
      const { clusters } = context.state();
      return leases
        .map((lease) => ({ cluster: memberName(hub, lease.name), name: KARMADA_AGENT, hub, lease }))
        .filter(({ cluster }) => clusters.get(cluster)?.karmada?.syncMode === "Pull");
    }
    return new LeaseWatch(context, [new ControllerLeases(context, agentsOf)]);
  },
};

export const karmadaLeases = [manager, agents];
