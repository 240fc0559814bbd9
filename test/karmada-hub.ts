import { installCrd, write } from "./watch-kube";

const namespace = "karmada-cluster";
const secrets = `/api/v1/namespaces/${namespace}/secrets`;

export const karmadaSays = (status, reason) => ({
  conditions: [
    { type: "CompleteAPIEnablements", status: "True" },
    { type: "Ready", status, reason, lastTransitionTime: new Date().toISOString() },
  ],
});

/** Gives a real API server Karmada's Cluster type, and ways to write members as Karmada does. */
export async function karmadaHub(server) {
  const crd = { group: "cluster.karmada.io", version: "v1alpha1", kind: "Cluster" };
  const path = await installCrd(server, crd);
  await write(server, "POST", "/api/v1/namespaces", { metadata: { name: namespace } });
  const create = (name, spec, status = karmadaSays("True", "ClusterReady")) =>
    write(server, "POST", path, {
      apiVersion: `${crd.group}/${crd.version}`,
      kind: crd.kind,
      metadata: { name },
      spec,
      status,
    });

  return {
    /** A Push member whose API server is `member`. */
    async join(name, member, { spec = {}, secret = {}, status = undefined } = {}) {
      const stringData = { token: member.adminToken, caBundle: member.authority.cert, ...secret };
      await write(server, "POST", secrets, { metadata: { name }, stringData });
      const secretRef = { namespace, name };
      await create(name, { syncMode: "Push", apiEndpoint: member.url, secretRef, ...spec }, status);
    },
    register: (name, status = undefined) => create(name, { syncMode: "Pull" }, status),
    patch: (name, body) => write(server, "PATCH", `${path}/${name}`, body),
    rotate: (name, stringData) => write(server, "PATCH", `${secrets}/${name}`, { stringData }),
    remove: (name) => write(server, "DELETE", `${path}/${name}`),
    async clear() {
      await write(server, "DELETE", path);
      await write(server, "DELETE", secrets);
    },
  };
}
