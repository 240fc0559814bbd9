import { expect, onTestFinished } from "vitest";
import { createKubeApi } from "@/server/sources/kubernetes/create-kube-api";
import { KubeSource } from "@/server/sources/kubernetes/kube-source";
import { runWatch } from "./run-watch";

/** Runs the real loop and client on a kubeconfig until the test ends. `requests` holds each path. */
export function watchKube(kubeconfig, selection, { before, timing, ...loop } = {}) {
  const api = createKubeApi({ kubeconfig: [kubeconfig] });
  onTestFinished(() => api.close());
  const requests = [];
  const get = async (path, request) => {
    requests.push(path);
    await before?.(path);
    return api.get(path, request);
  };
  const source = new KubeSource(Object.create(api, { get: { value: get } }), selection, timing);
  return { ...runWatch(source, loop), requests };
}

/** Writes to an API server as its admin, and fails the test if it refuses. */
export async function write(server, method, path, body = undefined) {
  const answer = await server.request(method, path, body);
  expect(answer.status, JSON.stringify(answer.body)).toBeLessThan(300);
  return answer.body;
}

/** A new namespace, and ways to write its ConfigMaps. */
export async function configMapsIn(server, namespace) {
  await write(server, "POST", "/api/v1/namespaces", { metadata: { name: namespace } });
  const path = `/api/v1/namespaces/${namespace}/configmaps`;
  return {
    selection: { resource: "configmaps", namespace },
    create: (name, labels = {}) => write(server, "POST", path, { metadata: { name, labels } }),
    label: (name, labels) => write(server, "PATCH", `${path}/${name}`, { metadata: { labels } }),
    remove: (name) => write(server, "DELETE", `${path}/${name}`),
  };
}

/** Lets a user list and watch in a namespace. Resolves with its undo. */
export async function allowWatching(server, user, namespace, rule) {
  const root = `/apis/rbac.authorization.k8s.io/v1/namespaces/${namespace}`;
  const metadata = { name: user };
  const rules = [{ apiGroups: [""], verbs: ["list", "watch"], ...rule }];
  await write(server, "POST", `${root}/roles`, { metadata, rules });
  await write(server, "POST", `${root}/rolebindings`, {
    metadata,
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: user },
    subjects: [{ kind: "User", name: user }],
  });
  return async () => {
    await write(server, "DELETE", `${root}/rolebindings/${user}`);
    await write(server, "DELETE", `${root}/roles/${user}`);
  };
}

export const crdPath = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/** Installs a cluster-scoped CRD that takes any fields, and waits until it is served. */
export async function installCrd(server, { group, version, kind, shortNames = [] }) {
  const plural = `${kind.toLowerCase()}s`;
  const openAPIV3Schema = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  await write(server, "POST", crdPath, {
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: "Cluster",
      names: { kind, plural, shortNames },
      versions: [{ name: version, served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  });
  const path = `/apis/${group}/${version}/${plural}`;
  await expect.poll(async () => (await server.request("GET", path)).status).toBe(200);
  return path;
}
