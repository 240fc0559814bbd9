import type { LabState } from "@/lib/protocol/lab";
import { PlaceLink } from "@/components/ui/place-link";
import { useParam } from "@/components/data/address/address";
import { useIsLive } from "@/components/data/replay/use-replay";
import { Skeleton } from "@/components/ui/fetched";
import { Notice } from "@/components/ui/notice";
import { Mark } from "@/components/ui/status";
import { Faults } from "./faults";
import { Scenario } from "./scenario";
import { useIsCurrent, useLab } from "./use-lab";

const FAULTS = "faults";

export function LabView() {
  const lab = useLab();
  return lab ? <Lab lab={lab} /> : <Skeleton what="the lab" />;
}

function Lab({ lab }: { lab: LabState }) {
  const { scenarios } = lab;
  const isLive = useIsLive();
  const isCurrent = useIsCurrent();
  // With none named, the latest to have run, so that the page stays on it when it ends.
  const [latest] = scenarios.toSorted((a, b) =>
    (b.run?.startedAt ?? "").localeCompare(a.run?.startedAt ?? ""),
  );
  const named = useParam("scenario");
  const scenario =
    named === FAULTS ? undefined : (scenarios.find(({ id }) => id === named) ?? latest);
  const tabs = [...scenarios, { id: FAULTS, title: "Faults by hand", status: "idle" }];

  return (
    <div className="flex flex-1 flex-col gap-3 p-3 sm:px-5 sm:pb-5 xl:min-h-0">
      <ul aria-label="Scenarios" className="flex flex-wrap gap-1.5">
        {tabs.map(({ id, title, status }) => (
          <li key={id}>
            <PlaceLink
              to={{ view: "lab", scenario: id }}
              keep={["pace"]}
              aria-current={id === (scenario?.id ?? FAULTS)}
              className="flex min-h-7 items-center gap-1.5 rounded-full border px-3 font-medium text-muted transition-colors hover:text-ink aria-[current=true]:border-ink aria-[current=true]:bg-surface aria-[current=true]:text-ink"
            >
              {title}
              {status === "running" && isCurrent && (
                <>
                  <Mark of="busy" />
                  <span className="sr-only">(running)</span>
                </>
              )}
            </PlaceLink>
          </li>
        ))}
      </ul>
      {!isLive && (
        <Notice tone="off">
          The lab does not follow the cursor.{" "}
          <PlaceLink
            to={{ view: "lab", at: "", incident: "" }}
            keep={["scenario", "pace"]}
            className="font-medium underline"
          >
            Go back to live
          </PlaceLink>{" "}
          to use it.
        </Notice>
      )}
      {scenario ? <Scenario key={scenario.id} scenario={scenario} /> : <Faults lab={lab} />}
    </div>
  );
}
