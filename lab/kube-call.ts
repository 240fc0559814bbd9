import { AdmissionregistrationV1ApiRequestFactory } from "@kubernetes/client-node/dist/gen/apis/AdmissionregistrationV1Api.js";
import { AppsV1ApiRequestFactory } from "@kubernetes/client-node/dist/gen/apis/AppsV1Api.js";
import { RbacAuthorizationV1ApiRequestFactory } from "@kubernetes/client-node/dist/gen/apis/RbacAuthorizationV1Api.js";
import {
  clients,
  configuration,
  partsOf,
  type Call,
} from "@/server/sources/kubernetes/official-client";
import type { ApiRequest } from "./api-request";

const labClients = {
  core: clients.core,
  admission: new AdmissionregistrationV1ApiRequestFactory(configuration),
  apps: new AppsV1ApiRequestFactory(configuration),
  rbac: new RbacAuthorizationV1ApiRequestFactory(configuration),
};

export type KubeCall = Call<typeof labClients>;

/** Makes a call of the official client as a server's admin. A patch is a JSON merge patch. */
export async function sendCall(
  server: { request: ApiRequest },
  call: KubeCall,
  signal: AbortSignal,
) {
  const { method, path, body } = partsOf(await call(labClients));
  return { method, path, ...(await server.request(method, path, body, { signal })) };
}
