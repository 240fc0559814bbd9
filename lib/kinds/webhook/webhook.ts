import { z } from "zod";
import { keptStrip } from "@/lib/model/assessment";
import { event, time } from "@/lib/model/fields";
import { origin } from "../object/origin";

/** An admission webhook that the API server cannot call, as told by what it has blocked. */
const failingWebhook = z.strictObject({
  ...origin.shape,
  name: z.string(),
  /** The API server's error, as it was quoted. */
  error: z.string().optional(),
  /** The first few objects that it blocks. */
  blocks: z.array(z.object({ kind: z.string(), key: z.string() })),
  /** It has failed for longer than the restart of its own pod explains. */
  lasting: z.boolean(),
});
export type FailingWebhook = z.infer<typeof failingWebhook>;

export const webhookRow = failingWebhook.extend({
  since: time,
  /** Set while the watch that told of it is not live. */
  staleSince: time.optional(),
  strip: keptStrip,
});
export type WebhookRow = z.infer<typeof webhookRow>;

export const webhookEvents = [
  /** `again` is set when it was failing already. */
  event("webhook.failing", { ...failingWebhook.shape, again: z.boolean() }),
  event("webhook.cleared", { cluster: z.string(), name: z.string() }),
] as const;

export function webhookId({ cluster, name }: Pick<FailingWebhook, "cluster" | "name">): string {
  return `${cluster}/${name}`;
}
