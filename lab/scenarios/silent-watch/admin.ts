import { z } from "zod";
import type { LabApiServer } from "@/lab/api-server";
import { deploymentManifest, deploymentStatus, namespace } from "@/lab/demo/manifests";
import { sideUsers } from "@/lab/demo/world";
import type { Stage } from "../scenario";

export const deployments = `/apis/apps/v1/namespaces/${namespace}/deployments`;
const apiGroup = "rbac.authorization.k8s.io";
const roles = `/apis/${apiGroup}/v1/namespaces/${namespace}/roles`;
const bindings = `/apis/${apiGroup}/v1/namespaces/${namespace}/rolebindings`;
const ROLE = "deployment-reader";
const ANSWER_MS = 20_000;

type Manifest = Record<string, unknown> & { metadata: { name: string } };

const written = z.object({ metadata: z.object({ resourceVersion: z.string() }) });

/** The lab's own writes, which go straight to the API server. The teardown deletes what they made. */
export class Admin {
  private readonly made = new Set<string>();

  constructor(
    private readonly api: LabApiServer,
    private readonly stage: Pick<Stage, "teardown" | "until">,
  ) {
    stage.teardown.add(() => Promise.all([...this.made].map((path) => this.remove(path))));
  }

  /** It has no status, so it is not Available. */
  async createDeployment(name: string): Promise<void> {
    await this.create(deployments, deploymentManifest({ name, replicas: 1 }, 0));
  }

  async makeAvailable(name: string): Promise<void> {
    const status = deploymentStatus({ name, replicas: 1 }, 1, 1);
    await this.send("PATCH", `${deployments}/${name}/status`, status);
  }

  /** Gives the resource version of the change. */
  async scale(name: string, replicas: number): Promise<string> {
    const answer = await this.send("PATCH", `${deployments}/${name}`, { spec: { replicas } });
    return written.parse(answer).metadata.resourceVersion;
  }

  deleteDeployment(name: string): Promise<void> {
    return this.remove(`${deployments}/${name}`);
  }

  /** Lets both sides read deployments. */
  async grant(): Promise<void> {
    const metadata = { name: ROLE };
    const rule = {
      apiGroups: ["apps"],
      resources: ["deployments"],
      verbs: ["get", "list", "watch"],
    };
    const subjects = Object.values(sideUsers).map((name) => ({ apiGroup, kind: "User", name }));
    const roleRef = { apiGroup, kind: "Role", name: ROLE };
    await this.create(roles, { metadata, rules: [rule] });
    await this.create(bindings, { metadata, roleRef, subjects });
    await this.untilAnswerIs(200);
  }

  async revoke(): Promise<void> {
    await this.remove(`${bindings}/${ROLE}`);
    await this.remove(`${roles}/${ROLE}`);
    await this.untilAnswerIs(403);
  }

  /** The authorizer learns of a change a moment after it is written. */
  private async untilAnswerIs(expected: number): Promise<void> {
    const token = this.api.tokens[sideUsers.ours];
    await this.stage.until(`RBAC to answer ${expected}`, async () => {
      const options = { token, signal: AbortSignal.timeout(ANSWER_MS) };
      const { status } = await this.api.request("GET", deployments, undefined, options);
      return status === expected;
    });
  }

  private async create(collection: string, manifest: Manifest): Promise<void> {
    this.made.add(`${collection}/${manifest.metadata.name}`);
    await this.send("POST", collection, manifest);
  }

  private async remove(path: string): Promise<void> {
    await this.send("DELETE", path);
    this.made.delete(path);
  }

  /** A stop does not abort a write, which could then land after the teardown. */
  private async send(method: string, path: string, body?: object): Promise<unknown> {
    const signal = AbortSignal.timeout(ANSWER_MS);
    const { status, body: answer } = await this.api.request(method, path, body, { signal });
    if (status < 300 || (method === "DELETE" && status === 404)) return answer;
    throw new Error(`${method} ${path} was refused: ${JSON.stringify(answer)}`);
  }
}
