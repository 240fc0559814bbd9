import { BellOff } from "lucide-react";
import { Fragment } from "react";
import { alertId, type AlertReport, type ListedAlert } from "@/lib/alerts/alert";
import type { Matcher } from "@/lib/alerts/silence";
import { formatLabels, groupByLabel } from "@/lib/model/labels";
import { capitalise, formatNumber, plural } from "@/lib/util/format";
import { useGroupLabel, useSelector } from "@/components/data/address/use-labels";
import { GroupHeading } from "@/components/ui/group-heading";
import { useDraft } from "@/components/data/use-draft";
import { useCanEdit } from "@/components/data/use-session";
import { Panel } from "@/components/ui/panel";
import { useLiveStatus } from "@/components/data/stream/use-live";
import { Notice } from "@/components/ui/notice";
import { AlertRow } from "./alert-row";
import { ReceiverList } from "./receiver-list";
import { SilenceDialog } from "./silence-dialog";
import { SilenceList } from "./silence-list";

const sections = ["firing", "held back", "pending", "silenced"] as const;
type Section = (typeof sections)[number];

const meanings: Record<Section, string> = {
  firing: "",
  "held back": "The cause is sent instead",
  pending: "Sent if it lasts",
  silenced: "Recorded, and not sent",
};

function sectionOf({ state, heldBack }: ListedAlert): Section {
  return heldBack?.fromAll ? "held back" : state;
}

export function AlertBoard({ report, isCurrent }: { report: AlertReport; isCurrent: boolean }) {
  const { alerts, heldBack, silences, receivers, unsaved, elsewhere = 0 } = report;
  const [selector, group] = [useSelector(), useGroupLabel()];
  const counts = {
    ...report.counts,
    firing: report.counts.firing - heldBack,
    "held back": heldBack,
  };
  const canEdit = useCanEdit();
  const isFresh = useLiveStatus() === "live" && isCurrent;
  // Held here, since a row moves to another panel when its alert fires.
  const [silencing, setSilencing] = useDraft<Matcher>("silencing");
  const failing = receivers.filter(({ retrying }) => retrying).map(({ name }) => name);

  return (
    <>
      <div className="flex items-center justify-between gap-3">
        <h1 className="text-lg font-semibold tracking-tight">
          {isFresh ? capitalise(headline(counts)) : `Last known: ${headline(counts)}`}
          {selector && (
            <span className="font-normal wrap-anywhere text-muted">
              {" "}
              for {formatLabels(selector)}
              {elsewhere > 0 && `, and ${formatNumber(elsewhere)} elsewhere`}
            </span>
          )}
        </h1>
        {canEdit && (
          <button className="button" onClick={() => setSilencing({ labels: selector })}>
            <BellOff aria-hidden className="size-3.5" />
            New silence
          </button>
        )}
      </div>
      {failing.length > 0 && (
        <Notice tone="bad">Delivery is failing, and is being retried: {failing.join(", ")}.</Notice>
      )}
      {unsaved !== undefined && (
        <Notice tone="warn">A restart would send the firing alerts again: {unsaved}</Notice>
      )}
      <div className="grid items-start gap-3 sm:gap-4 lg:grid-cols-[minmax(0,1fr)_24rem]">
        <div className="min-w-0 space-y-3 sm:space-y-4">
          {sections
            .filter((state) => state === "firing" || counts[state] > 0)
            .map((state) => {
              const listed = alerts.filter((alert) => sectionOf(alert) === state);
              const groups =
                group === undefined
                  ? [{ title: "", items: listed }]
                  : groupByLabel(listed, group, ({ labels }) => labels, "first");
              const more = counts[state] - listed.length;
              const aside = <span className="pr-2 text-xs text-muted">{meanings[state]}</span>;
              return (
                <Panel key={state} title={capitalise(state)} aside={aside} className="">
                  <ul className="divide-y">
                    {groups.map(({ title, items }) => (
                      <Fragment key={title}>
                        {title !== "" && (
                          <li>
                            <GroupHeading title={title}>
                              {plural(items.length, "alert")}
                            </GroupHeading>
                          </li>
                        )}
                        {items.map((alert) => (
                          <AlertRow
                            key={alertId(alert)}
                            alert={alert}
                            silence={silences.find(({ id }) => id === alert.silence)}
                            onSilence={canEdit ? setSilencing : undefined}
                          />
                        ))}
                      </Fragment>
                    ))}
                    {listed.length === 0 && <li className="px-4 py-3 text-muted">None.</li>}
                    {more > 0 && (
                      <li className="px-4 py-2 text-muted">and {formatNumber(more)} more</li>
                    )}
                  </ul>
                </Panel>
              );
            })}
        </div>
        <div className="min-w-0 space-y-3 sm:space-y-4">
          <ReceiverList receivers={receivers} canEdit={canEdit} />
          <SilenceList silences={silences} canEdit={canEdit} />
        </div>
      </div>
      {silencing && <SilenceDialog start={silencing} onClose={() => setSilencing(undefined)} />}
    </>
  );
}

function headline(counts: Record<Section, number>): string {
  const { firing } = counts;
  const others = sections
    .slice(1)
    .filter((state) => counts[state] > 0)
    .map((state) => `${formatNumber(counts[state])} ${state}`);
  const lead = firing === 0 ? "no alert is" : plural(firing, "alert is", "alerts are");
  return [`${lead} firing`, ...others].join(", ");
}
