import { useQuery } from "@tanstack/react-query";
import { Server } from "lucide-react";
import { Popover } from "radix-ui";
import { fetchApi } from "@/components/data/stream/fetch-api";
import { useLiveLink, useLiveRun } from "@/components/data/stream/use-live";
import { Popup } from "@/components/ui/controls";
import { Badge } from "@/components/ui/status";
import type { Reading } from "@/lib/model/assessment";
import type { ReplicaRow, ReplicasPage } from "@/lib/protocol/replicas";
import { plural } from "@/lib/util/format";

/** Followers come and go without an event. */
const ASK_EVERY_MS = 5000;

/** Who serves this page, and who leads. One process on its own has nothing to show. */
export function ReplicasMenu() {
  const { id, replica } = useLiveRun();
  const isLive = useLiveLink().status === "live";
  const { data, isError } = useQuery({
    queryKey: ["replicas", id, isLive],
    queryFn: ({ signal }) => fetchApi<ReplicasPage>("replicas", {}, signal),
    enabled: replica !== undefined,
    refetchInterval: ASK_EVERY_MS,
    placeholderData: (held) => held,
    gcTime: 0,
  });
  if (replica === undefined) return null;
  const replicas = isError ? undefined : data?.replicas;
  const label = replicas ? plural(replicas.length, "replica") : "Replicas";
  return (
    <Popover.Root>
      <Popover.Trigger aria-label={label} title={label} className="button px-1.5! tabular-nums">
        <Server aria-hidden className="size-3.5" />
        {replicas?.length ?? "?"}
      </Popover.Trigger>
      <Popup label="Replicas" style={{ width: "20rem" }}>
        <p className="font-medium">{label}</p>
        <ul className="mt-2 space-y-2">
          {replicas?.map((each) => (
            <li key={each.id} className="flex items-center justify-between gap-3">
              <div className="min-w-0">
                <p className="font-mono text-xs wrap-anywhere">{each.id}</p>
                <p className="text-xs text-muted">Version {each.version}</p>
              </div>
              <Badge reading={readReplica(each)} />
            </li>
          ))}
        </ul>
        <p className="mt-3 text-xs text-muted">{explain(replicas)}</p>
      </Popup>
    </Popover.Root>
  );
}

function readReplica({ role, alone }: ReplicaRow): Reading {
  if (alone) return { tone: "bad", label: "Alone" };
  return role === "leader" ? { tone: "ok", label: "Leads" } : { tone: "off", label: "Follows" };
}

function explain(replicas: ReplicaRow[] | undefined): string {
  if (!replicas) return "No replica has answered.";
  if (replicas.some(({ alone }) => alone)) {
    return "It cannot reach PostgreSQL, so it observes and pages by itself, and knows of no others.";
  }
  if (!replicas.some(({ role }) => role === "leader")) return "None leads. One is about to.";
  return replicas.length === 1
    ? "No other is running, so nothing can take over from it."
    : "The leader observes, records and pages. Any of the others can take over.";
}
