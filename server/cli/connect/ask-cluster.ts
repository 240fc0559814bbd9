import type {
  V1ResourceAttributes,
  V1SelfSubjectAccessReview,
  VersionInfo,
} from "@kubernetes/client-node";
import { z } from "zod";
import type { KubeApi } from "@/server/sources/kubernetes/api";
import { fieldsOf } from "@/server/sources/kubernetes/api-types";
import type { Plain } from "@/server/sources/kubernetes/official-client";
import { callJson, type JsonOptions } from "@/server/sources/kubernetes/responses";

// These only add to the account of a failure, so one that fails itself changes nothing.

const versionInfo = fieldsOf<VersionInfo>()({ gitVersion: z.string().regex(/^[\w.+-]{1,100}$/) });
const review = fieldsOf<V1SelfSubjectAccessReview>()({
  status: z.object({ allowed: z.boolean() }),
});

export function versionOf(api: KubeApi, options: JsonOptions): Promise<string | undefined> {
  return callJson(api, ({ version }) => version.getCode(), versionInfo, options).then(
    ({ gitVersion }) => gitVersion,
    () => undefined,
  );
}

/** Whether the server says that we may. The review is not stored. */
export function isAllowed(
  api: KubeApi,
  resourceAttributes: Plain<V1ResourceAttributes>,
  options: JsonOptions,
): Promise<boolean> {
  return callJson(
    api,
    ({ authorization }) =>
      authorization.createSelfSubjectAccessReview({ spec: { resourceAttributes } }),
    review,
    options,
  ).then(
    ({ status }) => status.allowed,
    () => false,
  );
}
