import type { Draft } from "@/lib/core/state";
import { unsure, well } from "@/lib/model/alert-rule";
import { problemId, staleReading, type Assessment, type Standing } from "@/lib/model/assessment";
import type { Kind } from "@/lib/model/kind";
import { formatSome } from "@/lib/util/format";
import { clusterPlace } from "../cluster/cluster";
import { objectId } from "../object/object";
import { followOrigins, heardSince, markStale, whyStale } from "../object/origin";
import {
  webhookEvents,
  webhookId,
  webhookRow,
  type FailingWebhook,
  type WebhookRow,
} from "./webhook";

type Named = Pick<FailingWebhook, "cluster" | "name">;

export const webhookKind: Kind<WebhookRow, typeof webhookEvents> = {
  nouns: ["admission webhook", "admission webhooks"],
  counted: false,
  row: webhookRow,
  keyOf: webhookId,
  belongsTo: ({ cluster }) => ({ cluster }),
  events: webhookEvents,
  apply: {
    "webhook.failing": ({ seq, at, type, again, ...webhook }, draft) => {
      const { since = at, strip } = draft.webhooks.get(webhookId(webhook)) ?? {};
      draft.webhooks.set(webhookId(webhook), markStale({ ...webhook, since, strip }, at, draft));
    },
    "webhook.cleared": (event, { webhooks }) => webhooks.delete(webhookId(event)),
    ...followOrigins((at, draft: Draft) =>
      draft.webhooks.revise((row) => markStale(row, at, draft)),
    ),
    "watch.removed": ({ watch }, { webhooks }) =>
      webhooks.revise((row) => (row.watch === watch ? undefined : row)),
    "cluster.removed": ({ cluster }, { webhooks }) =>
      webhooks.revise((row) => (row.cluster === cluster ? undefined : row)),
  },
  elapse: markStale,
  unobserved: markStale,
  assess: assessWebhook,
  lanes: { kind: "objects", title: "Objects" },
  heardSince,
  strip: ({ strip = [] }) => strip,
  describe: {
    "webhook.failing": (event) =>
      event.again
        ? undefined
        : { ...about(event), mark: "bad", happened: "is failing", detail: reasonOf(event) },
    "webhook.cleared": (event) => ({
      ...about(event),
      mark: "off",
      happened: "is no longer seen to fail",
    }),
  },
  alerts: [
    {
      kind: "webhook_failing",
      label: "Admission webhook failing",
      severity: "critical",
      ending(id, { webhooks }) {
        const row = webhooks.get(id);
        if (!row) return well;
        return unsure(row.staleSince ? "its watch is not live" : "it has only just begun to fail");
      },
      place: (id) => clusterPlace(id.replace(/\/[^/]*$/, "")),
    },
  ],
  gauges: [],
  cards: ["overview", "clusters"],
  isOnCard: ({ cluster }, card) => card.is(webhookKind.cards) && card.shows("clusters", cluster),
  forCard: ({ error, ...row }) => ({ ...row, blocks: [] }),
};

function assessWebhook(row: WebhookRow): Assessment {
  const { cluster, blocks, lasting, since, staleSince } = row;
  const standing: Standing = staleSince
    ? { reading: staleReading, reason: "its watch is not live", since: staleSince }
    : { reading: { tone: "bad", label: "Failing" }, reason: reasonOf(row), since };
  const [is, are] = staleSince ? ["was last seen", "were last seen"] : ["is", "are"];
  const { subject: name, place } = about(row);
  const fault = {
    ...standing,
    kind: "webhook_failing",
    subject: webhookId(row),
    title: `${name} ${is} failing`,
    several: `admission webhooks of ${cluster} ${are} failing`,
    dependsOn: staleSince ? whyStale(row) : [],
    explains: blocks.map((one) => problemId("object_unhealthy", objectId({ cluster, ...one }))),
    pages: lasting && !staleSince,
    described: true,
  };
  const lane = { id: webhookId(row), name: `${row.name} of ${cluster}` };
  return { ...standing, name, context: cluster, place, lane, faults: [fault] };
}

function reasonOf({ blocks, error }: FailingWebhook): string {
  const blocked = formatSome(blocks.map(({ kind, key }) => `${kind} ${key}`));
  const effect = `the API server cannot call it${blocked && `, which blocks ${blocked}`}`;
  return error === undefined ? effect : `${effect}: ${error}`;
}

function about(webhook: Named) {
  const { cluster, name } = webhook;
  const subject = `admission webhook ${name} of ${cluster}`;
  return { subject, place: clusterPlace(cluster), lane: webhookId(webhook) };
}
