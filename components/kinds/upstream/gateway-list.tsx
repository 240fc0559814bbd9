import { usePart, useSelected } from "@/components/data/stream/use-stream";
import { Part } from "@/components/ui/detail";
import { PlaceLink } from "@/components/ui/place-link";
import { Mark, Status } from "@/components/ui/status";
import { Lasting, Time } from "@/components/ui/time";
import { assessGateway, gatewayReadings } from "@/lib/kinds/gateway/assess";
import { readSync } from "@/lib/kinds/gateway/config-sync";
import { gatewayName, type Gateway } from "@/lib/kinds/gateway/gateway";
import type { Reading } from "@/lib/model/assessment";
import { capitalise, compareNames, formatNumber, formatSome, plural } from "@/lib/util/format";

const MOST_CHANGES = 8;

type Config = NonNullable<Gateway["config"]>;

/** Its trouble if it has one, and otherwise the most that is known to be well. */
export function readGateway(gateway: Gateway): Reading {
  const { reading } = assessGateway(gateway);
  const { config } = gateway;
  const isCompared = reading.tone === "ok" && config && config.status !== "unchecked";
  return isCompared ? readSync(config).reading : reading;
}

/** Whether each gateway answers, and its config revision against etcd's. */
export function GatewayList() {
  const gateways = [...useSelected().gateways.values()].sort(
    (a, b) => compareNames(a.source, b.source) || compareNames(a.url, b.url),
  );
  if (gateways.length === 0) return null;
  return (
    <Part title="Gateways">
      <ul aria-label="Gateways" className="divide-y">
        {gateways.map((gateway) => (
          <li
            key={gateway.id}
            className="grid grid-cols-[minmax(0,1fr)_auto] items-start gap-x-4 gap-y-1 py-3 first:pt-0 last:pb-0"
          >
            <span className="wrap-anywhere">
              <span className="mr-1 font-medium">{gatewayName(gateway)}</span>{" "}
              <span className="text-muted">
                {gateway.source}
                {gateway.version !== undefined && ` · APISIX ${gateway.version}`}
              </span>
            </span>
            <Status reading={gatewayReadings[gateway.status]} className="justify-self-end" />
            {gateway.error !== undefined && (
              <>
                <span className="wrap-anywhere text-muted">{capitalise(gateway.error)}</span>
                <span className="text-right text-muted">
                  <Lasting since={gateway.since} />
                </span>
              </>
            )}
            {gateway.config && <ConfigStanding config={gateway.config} watch={gateway.source} />}
          </li>
        ))}
      </ul>
    </Part>
  );
}

function ConfigStanding({ config, watch }: { config: Config; watch: string }) {
  const { revision, etcdRevision, lacks, passedOver, unconfirmed } = config;
  const { reading, reason, notes } = readSync(config);
  const isPlain = lacks === undefined && reading.tone !== "ok";
  return (
    <>
      <span className="wrap-anywhere text-muted">
        {revision === undefined ? (
          lacks ? (
            "By its health report"
          ) : (
            `${capitalise(reason)}.`
          )
        ) : (
          <>
            Config revision <span className="font-medium text-ink">{revision}</span>, etcd’s{" "}
            <span className="font-medium text-ink">{etcdRevision}</span>
            {isPlain && `. ${capitalise(reason)}.`}
          </>
        )}
      </span>
      <Status reading={reading} className="justify-self-end" />
      {lacks && config.status === "stale" && (
        <div className="col-span-2 space-y-1">
          <p>
            It lacks {plural(lacks.count, "change")}, since <Time at={lacks.since} />.{" "}
            {notes?.map((note) => `${note}. `)}
          </p>
          <LackedChanges {...lacks} watch={watch} />
        </div>
      )}
      {unconfirmed && (
        <p className="col-span-2 wrap-anywhere text-muted">
          Its metrics cannot show whether it has the latest change to {formatSome(unconfirmed)}.
        </p>
      )}
      {passedOver && (
        <p className="col-span-2 wrap-anywhere text-muted">
          It took later changes but not {formatSome(passedOver)}, which it has probably rejected.
        </p>
      )}
    </>
  );
}

function LackedChanges({
  changes,
  count,
  watch,
}: NonNullable<Config["lacks"]> & { watch: string }) {
  const prefix = usePart("watches").get(watch)?.target ?? "";
  const shown = changes.slice(0, MOST_CHANGES);
  return (
    <ul aria-label="Changes that it lacks">
      {shown.map(({ path, change, revision }) => (
        <li key={path}>
          <PlaceLink
            to={{ view: "watches", watch, object: prefix + path }}
            className="row -mx-2 flex items-center gap-2 rounded px-2 py-1"
          >
            <Mark of={change} />
            <code className="min-w-0 flex-1 truncate text-xs">{path}</code>
            <span className="text-xs text-muted">
              {change}
              {revision !== undefined && ` at ${revision}`}
            </span>
          </PlaceLink>
        </li>
      ))}
      {count > shown.length && (
        <li className="py-1 text-muted">and {formatNumber(count - shown.length)} more</li>
      )}
    </ul>
  );
}
