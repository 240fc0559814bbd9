import type { Hono } from "hono";
import { replicasPage } from "@/lib/protocol/replicas";
import type { Membership } from "@/server/replicas/membership";
import { route, routes } from "../route";

export function replicaRoutes(membership: Pick<Membership, "replicas">, shared: boolean): Hono {
  return routes("Operations", {
    "GET /replicas": route({
      summary: "The replicas, and which one leads",
      answer: replicasPage,
      handle: () => ({ replicas: membership.replicas(), shared }),
    }),
  });
}
