import { HeartPulse } from "lucide-react";
import { Failure } from "@/components/ui/notice";
import { ScrollingPanel } from "@/components/ui/panel";
import { Status } from "@/components/ui/status";
import type { Reading } from "@/lib/model/assessment";
import type { FaultTarget, LabState } from "@/lib/protocol/lab";
import { capitalise, formatList } from "@/lib/util/format";
import { groupBy } from "@/lib/util/group-by";
import { OrderButton } from "./buttons";
import { LabTimeline } from "./lab-timeline";
import { useIsCurrent, useOrder } from "./use-lab";

const headings: Record<FaultTarget["kind"], string> = {
  link: "Links",
  etcd: "etcd",
  "api-server": "API servers",
  controller: "Controllers",
  object: "Cluster objects",
  config: "Gateway config",
  node: "Upstream nodes",
};

const backgrounds: Record<LabState["background"], Reading> = {
  on: { tone: "busy", label: "On" },
  paused: { tone: "off", label: "Paused while a scenario runs" },
  off: { tone: "off", label: "Off" },
};

export function Faults({ lab: { targets, background } }: { lab: LabState }) {
  const stale = !useIsCurrent() || undefined;
  const { mutate: send, error, isPending } = useOrder();
  const byKind = groupBy(targets, ({ kind }): string => kind);
  const broken = targets
    .filter(({ condition }) => condition.isBroken)
    .map(({ group, name, condition }) => `${group} ${name} (${condition.label.toLowerCase()})`);

  return (
    <>
      <div
        data-stale={stale}
        className="flex items-start justify-between gap-x-8 gap-y-2 max-lg:flex-col"
      >
        <div className="min-w-0 max-w-full">
          <h1 className="text-xl font-semibold tracking-tight">Faults by hand</h1>
          <p role="status" aria-label="Broken now" className="text-muted lg:truncate">
            {broken.length > 0
              ? `Broken now: ${formatList(broken)}.`
              : "Nothing here is broken. Break something, and see how soon Watchglass notices."}
          </p>
        </div>
        <div className="flex shrink-0 flex-wrap items-center gap-2">
          <OrderButton
            role="switch"
            aria-checked={background !== "off"}
            onClick={() =>
              send({ method: "PUT", route: "background", body: { on: background === "off" } })
            }
            className="group"
          >
            <span className="flex h-3.5 w-6 rounded-full bg-faint p-0.5 group-aria-checked:justify-end group-aria-checked:bg-ink">
              <span className="size-2.5 rounded-full bg-surface" />
            </span>
            Background faults
            <Status reading={backgrounds[background]} />
          </OrderButton>
          <OrderButton
            isPrimary
            isPossible={!isPending}
            onClick={() => send({ method: "DELETE", route: "faults" })}
          >
            <HeartPulse aria-hidden className="size-3.5" />
            Heal everything
          </OrderButton>
        </div>
      </div>
      {error && <Failure lead="That was not done." error={error} />}
      <div className="grid flex-1 gap-3 xl:min-h-0 xl:grid-cols-2 xl:grid-rows-1">
        <ScrollingPanel title="What the lab has done">
          {Object.entries(headings).map(([kind, heading]) => (
            <div key={kind} data-stale={stale} className="border-b py-1.5 last:border-0">
              <h3 className="px-4 text-xs leading-6 text-muted">{heading}</h3>
              <ul aria-label={heading}>
                {byKind.get(kind)?.map((target) => (
                  <TargetRow key={target.id} target={target} />
                ))}
              </ul>
            </div>
          ))}
        </ScrollingPanel>
        <LabTimeline shows={({ kind }) => kind !== "changes"} />
      </div>
    </>
  );
}

function TargetRow({ target }: { target: FaultTarget }) {
  const { id, group, name, condition, actions } = target;
  const { mutate: send, error, isPending } = useOrder();
  return (
    <li
      aria-label={`${group} ${name}`}
      aria-busy={isPending}
      className="space-y-1 px-4 py-1 hover:bg-sunken/60"
    >
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
        <span className="min-w-0 flex-1 truncate max-sm:basis-full">
          <span className="font-medium">{group}</span> <span className="text-muted">{name}</span>
        </span>
        {/* Not green: this is what was done to it, and not how it was found. */}
        {condition.isBroken ? (
          <Status reading={{ tone: "bad", label: condition.label }} />
        ) : (
          <span className="text-muted">{condition.label}</span>
        )}
        <div className="ml-auto flex gap-1.5">
          {actions.map(({ action, isPossible }) => (
            <OrderButton
              key={action}
              isPossible={isPossible && !isPending}
              onClick={() => send({ route: "faults", body: { target: id, action } })}
              className="w-18"
            >
              {capitalise(action)}
            </OrderButton>
          ))}
        </div>
      </div>
      {error && <Failure lead="That was not done." error={error} />}
    </li>
  );
}
