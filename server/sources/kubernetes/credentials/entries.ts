import {
  exportCluster,
  exportUser,
  newClusters,
  newUsers,
  type Cluster,
  type User,
} from "@kubernetes/client-node/dist/config_types.js";
import { z } from "zod";
import { unusable } from "../api";

/** Hand-written files leave `name: 1` and `value: true` unquoted. */
export const scalar = z
  .union([z.string(), z.number(), z.boolean()])
  .nullish()
  .transform((value) => String(value ?? ""));
const text = z.string().nullish();
/** client-go reads YAML 1.1, in which these words are booleans too. */
const flag = z
  .union([z.boolean(), z.stringbool({ truthy: ["y", "yes", "on"], falsy: ["n", "no", "off"] })])
  .nullish();

export function list<Item extends z.ZodType>(item: Item) {
  return z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
}

/** With the folder that its paths are relative to. */
export type Located<Entry> = Entry & { dir: string };

export const contextEntry = z.object({ cluster: scalar, user: scalar, namespace: scalar });

/** What the official client leaves out of a cluster, or reads otherwise than kubectl. */
const restOfCluster = z.looseObject({
  server: text,
  "insecure-skip-tls-verify": flag,
  extensions: list(z.object({ name: scalar, extension: z.unknown().optional() }).nullable()),
});

export interface ClusterEntry extends Omit<Cluster, "name"> {
  /** What an exec plugin is told, if it asks about the cluster. */
  pluginConfig?: unknown;
}

const execEntry = z.object({
  apiVersion: z.string(),
  command: z.string().min(1),
  args: list(scalar),
  env: list(z.object({ name: z.string(), value: scalar })),
  installHint: text,
  provideClusterInfo: flag,
  interactiveMode: text,
});
export type ExecEntry = z.infer<typeof execEntry>;

/** The same for a user. */
const restOfUser = z.object({
  tokenFile: text,
  "as-uid": text,
  "as-groups": list(scalar),
  "as-user-extra": z.record(z.string(), list(scalar)).nullish(),
  exec: execEntry.nullish(),
  "auth-provider": z
    .object({ name: z.string(), config: z.object({ "id-token": text }).nullish() })
    .nullish(),
});

export type UserEntry = Omit<User, "name" | "exec" | "authProvider"> &
  Partial<z.infer<typeof restOfUser>>;

/** The client takes a value of any type for the fields that it does read. */
const allText = z.record(z.string(), text);

export function readCluster(body: unknown, what: string): ClusterEntry {
  const {
    extensions,
    "insecure-skip-tls-verify": insecure,
    ...rest
  } = check(restOfCluster, body, what);
  const [cluster] = newClusters([{ name: what, cluster: rest }], { onInvalidEntry: "filter" });
  if (!cluster) throw unusable(`${what} has no server`);
  const exported = exportCluster(cluster) as { cluster: object };
  check(allText, { ...exported.cluster, "insecure-skip-tls-verify": null }, what);
  const forPlugin = extensions.find((each) => each?.name === "client.authentication.k8s.io/exec");
  return {
    ...withoutUnset(cluster),
    skipTLSVerify: insecure ?? false,
    pluginConfig: forPlugin?.extension,
  };
}

export function readUser(body: unknown, what: string): UserEntry {
  const rest = check(restOfUser, body, what);
  // The client would open a `token-file`, which is no field to kubectl.
  const fields = { ...(body as object), "token-file": null, exec: null, "auth-provider": null };
  const [user = { name: what }] = newUsers([{ name: what, user: fields }]);
  check(allText, (exportUser(user) as { user: object }).user, what);
  return withoutUnset({ ...user, ...rest });
}

/** Go reads null and "" as a field that is not set. */
function withoutUnset<Entry extends object>(entry: Entry): Entry {
  const set = Object.entries(entry).filter(([, value]) => value !== null && value !== "");
  return Object.fromEntries(set) as Entry;
}

/** Names the key that is wrong, and never its value. */
export function check<Output>(schema: z.ZodType<Output>, data: unknown, what: string): Output {
  const result = schema.safeParse(data ?? {});
  if (result.success) return result.data;
  const key = result.error.issues[0]?.path.join(".");
  throw unusable(key ? `${what} has a missing or invalid ${key}` : `${what} is not a YAML map`);
}
