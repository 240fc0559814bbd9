import { write } from "./watch-kube";

/** A new namespace, and ways to act as the user and the controller of its Deployments. */
export async function deploymentsIn(server, namespace) {
  await write(server, "POST", "/api/v1/namespaces", { metadata: { name: namespace } });
  const path = `/apis/apps/v1/namespaces/${namespace}/deployments`;
  const patch = (name, body) => write(server, "PATCH", `${path}/${name}`, body);
  const template = (image) => ({
    metadata: { labels: { app: "web" } },
    spec: { containers: [{ name: "web", image }] },
  });

  /** Of two replicas, `updated` are new. It stays Available throughout, as a real one does. */
  const report = (name, observedGeneration, updated) =>
    patch(`${name}/status`, {
      status: {
        ...{ observedGeneration, updatedReplicas: updated },
        ...{ replicas: 2, readyReplicas: 2, availableReplicas: 2 },
        conditions: [{ type: "Available", status: "True", reason: "MinimumReplicasAvailable" }],
      },
    });

  return {
    report,
    /** Leaves it rolled out at generation 1. */
    async create(name) {
      const spec = { replicas: 2, selector: { matchLabels: { app: "web" } } };
      const body = { metadata: { name }, spec: { ...spec, template: template("web:1") } };
      await write(server, "POST", path, body);
      await report(name, 1, 2);
    },
    setImage: (name, image) => patch(name, { spec: { template: template(image) } }),
    remove: (name) => write(server, "DELETE", `${path}/${name}`),
  };
}
