import { z } from "zod";

/** Go reads null and "" as a field that is not set. */
const text = z
  .string()
  .nullish()
  .transform((value) => (value === "" || value === null ? undefined : value));
const flag = z.boolean().nullish();
/** Hand-written files leave `name: 1` and `value: true` unquoted. */
const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);

function list<Item extends z.ZodType>(item: Item) {
  return z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
}

export const clusterEntry = z.object({
  server: text,
  "certificate-authority": text,
  "certificate-authority-data": text,
  "insecure-skip-tls-verify": flag,
  "tls-server-name": text,
  "proxy-url": text,
  extensions: list(z.object({ name: text, extension: z.unknown().optional() })),
});
export type ClusterEntry = z.infer<typeof clusterEntry>;

const execEntry = z.object({
  apiVersion: z.string(),
  command: z.string().min(1),
  args: list(scalar),
  env: list(z.object({ name: z.string(), value: scalar.nullish() })),
  installHint: text,
  provideClusterInfo: flag,
  interactiveMode: text,
});
export type ExecEntry = z.infer<typeof execEntry>;

export const userEntry = z.object({
  token: text,
  tokenFile: text,
  "client-certificate": text,
  "client-certificate-data": text,
  "client-key": text,
  "client-key-data": text,
  username: text,
  password: text,
  as: text,
  "as-uid": text,
  "as-groups": list(z.string()),
  "as-user-extra": z.record(z.string(), z.array(z.string())).nullish(),
  exec: execEntry.nullish(),
  "auth-provider": z
    .object({ name: z.string(), config: z.object({ "id-token": text }).nullish() })
    .nullish(),
});
export type UserEntry = z.infer<typeof userEntry>;

export const contextEntry = z.object({ cluster: scalar.nullish(), user: scalar.nullish() });

/** An entry is checked only when it is used, so that a broken one does not take the others down. */
const named = list(z.looseObject({ name: scalar.nullish() }));

export const kubeconfigFile = z.object({
  "current-context": scalar.nullish(),
  clusters: named,
  users: named,
  contexts: named,
});
