import { ArrowLeft } from "lucide-react";
import { useObjects } from "@/components/data/stream/use-fetched";
import { Fetched } from "@/components/ui/fetched";
import { Notice } from "@/components/ui/notice";
import { PlaceLink } from "@/components/ui/place-link";
import { Status } from "@/components/ui/status";
import { fields } from "@/lib/kinds/watch/diff-summaries";
import { conditionsIn, type ObjectHealth } from "@/lib/kinds/watch/read-object";
import type { WatchedObject } from "@/lib/protocol/answers";
import { capitalise } from "@/lib/util/format";
import { ObjectWaits } from "../wait/object-waits";
import { Changes } from "./changes";
import { useObjectHealth } from "./use-object-health";

/** One object: what it is now, and how it has changed. */
export function ObjectDetail({ watch, objectKey }: { watch: string; objectKey: string }) {
  const query = useObjects({ watch, key: objectKey });
  const healthOf = useObjectHealth(watch);
  return (
    <>
      <div className="flex items-center gap-3 px-4 pt-3 sm:px-5">
        <PlaceLink
          to={{ view: "watches", watch }}
          keep={["q", "key"]}
          data-close
          className="button"
        >
          <ArrowLeft aria-hidden className="size-3.5" /> All objects
        </PlaceLink>
        <h3 className="font-mono text-xs font-medium wrap-anywhere">{objectKey}</h3>
      </div>
      <Fetched query={query} what="the object">
        {({ pages }) => {
          const object = pages.flatMap((page) => page.objects).find(({ key }) => key === objectKey);
          return (
            <>
              <div className="space-y-3 px-4 py-3 sm:px-5">
                <Present object={object} health={object && healthOf(object)} />
              </div>
              <ObjectWaits watch={watch} objectKey={objectKey} object={object} />
            </>
          );
        }}
      </Fetched>
      <h3 className="border-y bg-canvas px-4 py-2 font-medium sm:px-5">Its changes</h3>
      <Changes watch={watch} objectKey={objectKey} />
    </>
  );
}

function Present({ object, health }: { object?: WatchedObject; health?: ObjectHealth }) {
  if (!object) return <Notice tone="off">The watch holds no such object now.</Notice>;
  const conditions = conditionsIn(object.summary);
  const others = [...fields(object.summary ?? {})].filter(
    ([path]) => conditions.length === 0 || !path.startsWith("conditions["),
  );
  return (
    <>
      {health && (
        <Notice tone={health.reading.tone}>
          {health.reading.label}. {capitalise(health.reason ?? "")}
        </Notice>
      )}
      {conditions.length > 0 && (
        <ul aria-label="Conditions" className="divide-y rounded-md border">
          {conditions.map((condition, index) => (
            <li key={index} className="flex flex-wrap gap-x-4 px-3 py-1.5 wrap-anywhere">
              <span className="w-36 font-medium">{condition.type}</span>
              {health?.condition === condition.type ? (
                <Status reading={{ ...health.reading, label: condition.status }} className="w-20" />
              ) : (
                <span className="w-20">{condition.status}</span>
              )}
              <span className="flex-1 basis-60 text-muted">
                {[condition.reason, condition.message].filter(Boolean).join(": ")}
              </span>
            </li>
          ))}
        </ul>
      )}
      <dl className="grid grid-cols-[fit-content(50%)_1fr] gap-x-6 gap-y-1 font-mono text-xs wrap-anywhere">
        {[["revision", object.revision], ...others].map(([path, value], index) => (
          <div key={index} className="contents">
            <dt className="text-muted">{path}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
    </>
  );
}
