import type { BuiltInStatus } from "@/lib/kinds/cluster/built-in";
import { WARNINGS_WATCH } from "@/lib/kinds/warning/warning";
import type { KubeSummary } from "@/lib/kinds/watch/kube-summary";
import type { ClusterConfig } from "@/server/config/config";
import { every } from "@/server/util/signals";
import type { Item } from "../../watch/source";
import type { BuiltIn, BuiltInConsumer, BuiltInContext } from "../built-in/built-in";
import { FailingWebhooks } from "./failing-webhooks";
import { ObjectReporter, TICK_MS } from "./object-reporter";
import { toWarning, WarningList } from "./warning-list";

export const apiServices: BuiltIn = {
  id: "apiservices",
  checks: "the APIServices",
  selection: { resource: "apiservices.apiregistration.k8s.io" },
  consumer(context) {
    const { name: cluster, grace: graceMs } = context.config;
    const origin = { cluster, builtIn: apiServices.id };
    const objects = new ObjectReporter({ origin, graceMs }, context);
    return {
      replace: (items) => objects.replace(items),
      update: (updates) => objects.update(updates),
      statusIs(status) {
        if (status === "refused" || status === "off") objects.withdraw();
      },
    };
  },
};

export function warningEvents({ eventMessages }: Pick<ClusterConfig, "eventMessages">): BuiltIn {
  return {
    id: WARNINGS_WATCH,
    checks: "the Warning events and admission webhooks",
    selection: { resource: "events", fieldSelector: "type=Warning", eventMessages },
    consumer: followWarnings,
  };
}

/** It runs while its watch is off too, since conditions also name failing webhooks. */
function followWarnings(context: BuiltInContext): BuiltInConsumer<unknown> {
  const { name: cluster, grace } = context.config;
  const list = new WarningList(cluster, context);
  const webhooks = new FailingWebhooks(cluster, grace, context);
  let status: BuiltInStatus = "syncing";

  function read({ key, summary }: Item<unknown>, now: number) {
    const { event } = summary as KubeSummary;
    if (!event) return [];
    const warning = toWarning(key, event, now);
    webhooks.put(warning, event);
    return [warning];
  }

  every(TICK_MS, context.signal, () => {
    if (status === "live") list.reportIfDue(Date.now());
    webhooks.report(Date.now());
  });
  return {
    digest: () => undefined,
    replace(items) {
      const now = Date.now();
      const listed = new Set(items.map(({ key }) => key));
      webhooks.forget((id) => !listed.has(id));
      list.replace(
        items.flatMap((item) => read(item, now)),
        now,
      );
      webhooks.report(now, true);
    },
    update(updates) {
      const now = Date.now();
      for (const update of updates) {
        if (update.kind === "put") for (const one of read(update.item, now)) list.put(one, now);
        else {
          list.delete(update.key, now);
          webhooks.forget((id) => id === update.key);
        }
      }
    },
    statusIs(next) {
      status = next;
    },
  };
}
