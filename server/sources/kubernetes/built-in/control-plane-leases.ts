import { LEASES_WATCH } from "@/lib/kinds/cluster/built-in";
import { CONTROLLER_MANAGER, SCHEDULER } from "@/lib/kinds/controller/controller";
import type { BuiltIn } from "./built-in";
import { ControllerLeases, named } from "./controller-leases";
import { IdentityLeases, Writes } from "./identity-leases";
import { LEASES, LeaseWatch } from "./lease-watch";

export const controlPlaneLeases: BuiltIn = {
  id: LEASES_WATCH,
  checks: "the controllers and writes",
  selection: { resource: LEASES, namespace: "kube-system" },
  consumer(context) {
    const { name, apiServers } = context.config;
    return new LeaseWatch(context, [
      new Writes(context),
      new ControllerLeases(context, named(name, [CONTROLLER_MANAGER, SCHEDULER])),
      ...(apiServers.length === 0 ? [new IdentityLeases(context)] : []),
    ]);
  },
};
