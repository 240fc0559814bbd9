import type { ClusterConfig } from "@/server/config/config";
import { karmadaLeases } from "../../karmada/leases";
import { apiServices, warningEvents } from "../objects/built-ins";
import type { BuiltIn } from "./built-in";
import { controlPlaneLeases } from "./control-plane-leases";

/** The watches that a cluster gets whatever its `watch` list. deploy/ has a rule for each. */
export function builtInsOf(config: ClusterConfig): BuiltIn[] {
  return [
    apiServices,
    warningEvents(config),
    controlPlaneLeases,
    ...(config.karmada ? karmadaLeases : []),
  ];
}
