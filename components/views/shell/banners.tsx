import { useQuery } from "@tanstack/react-query";
import {
  Clock,
  DatabaseBackup,
  FileWarning,
  FlaskConical,
  FlaskConicalOff,
  Gauge,
  LockKeyhole,
  OctagonX,
  Unplug,
  type LucideIcon,
} from "lucide-react";
import { Popover } from "radix-ui";
import type { ReactNode } from "react";
import { fetchApi } from "@/components/data/stream/fetch-api";
import { queryKeys } from "@/components/data/stream/query-cache";
import { useLiveLink } from "@/components/data/stream/use-live";
import { useLink, usePart } from "@/components/data/stream/use-stream";
import { clusterSample, ConfigSample, etcdSample } from "@/components/ui/empty";
import { PlaceLink } from "@/components/ui/place-link";
import { Time } from "@/components/ui/time";
import { describeSlowdown, slowdownCauses } from "@/lib/kinds/run/run";
import { isoTime } from "@/lib/model/fields";
import type { IncidentsPage } from "@/lib/protocol/answers";
import { formatAge } from "@/lib/util/format";
import { SignInLink } from "@/components/ui/sign-in-link";

/** What holds for every view. */
export function Banners() {
  const { demo, recordingStopped, configRejected, clockLeadMs } = usePart("run");
  return (
    <div className="bg-surface">
      <StaleBanner />
      {recordingStopped && (
        <Banner role="alert" tone="bad" Icon={OctagonX} lead="Recording has stopped.">
          The live view goes on, but nothing since <Time at={recordingStopped.at} /> is being kept:{" "}
          {recordingStopped.error}
        </Banner>
      )}
      {clockLeadMs !== undefined && (
        <Banner role="alert" tone="warn" Icon={Clock} lead="The server's clock has stepped back.">
          To keep history in order, the times shown run up to {formatAge(clockLeadMs)} ahead of it.
        </Banner>
      )}
      {configRejected && <ConfigBanner {...configRejected} />}
      <NoLabBanner />
      {demo && (
        <Banner role="note" tone="off" Icon={FlaskConical} lead="This is a demo.">
          <span className="text-muted max-md:hidden">
            Real etcd, API servers and backends run on this machine, and are broken on purpose.{" "}
          </span>
          <ConnectYourOwn />
        </Banner>
      )}
    </div>
  );
}

function StaleBanner() {
  const link = useLink();
  if (link.signedOut) return <SignedOutBanner />;
  if (link.status !== "reconnecting") return null;
  return (
    <Banner role="alert" tone="warn" Icon={Unplug} lead="This page is stale.">
      The server has not been heard since <Time at={isoTime(link.heardAt)} />. This is the last
      known state.
    </Banner>
  );
}

export function SignedOutBanner() {
  const link = useLiveLink();
  if (!link.signedOut) return null;
  return (
    <Banner role="alert" tone="warn" Icon={LockKeyhole} lead="You are signed out.">
      {link.status === "reconnecting" && (
        <>
          This page is stale: nothing has come since <Time at={isoTime(link.heardAt)} />.{" "}
        </>
      )}
      <SignInLink />, and it goes live by itself.
    </Banner>
  );
}

/** Says why a demo has only its recordings to show. */
function NoLabBanner() {
  const { id, demo } = usePart("run");
  const sources = usePart("watches").size + usePart("clusters").size;
  const { data } = useQuery({
    queryKey: [...queryKeys.incidents, "why no lab", id],
    queryFn: ({ signal }) => fetchApi<IncidentsPage>("incidents", {}, signal),
    enabled: id !== "" && !demo && sources === 0,
  });
  if (data?.whyNoLab === undefined) return null;

  const [reason, ...details] = data.whyNoLab.split("\n");
  const advice = details.pop();
  return (
    <Banner role="alert" tone="warn" Icon={FlaskConicalOff} lead="The live demo cannot run here.">
      {reason} Nothing is being watched, but you can play the{" "}
      <PlaceLink to={{ view: "incidents" }} className="font-medium underline">
        lab recordings
      </PlaceLink>
      .
      <p
        tabIndex={0}
        className="mt-0.5 max-h-15 overflow-y-auto text-xs leading-5 whitespace-pre-wrap text-muted"
      >
        {details.join("\n")}
      </p>
      <p className="text-xs leading-5">{advice}</p>
    </Banner>
  );
}

/** More would push the page off a small screen. `watchglass check` lists them all. */
const MOST_PROBLEMS = 3;

function ConfigBanner({ at, problems }: { at: string; problems: string[] }) {
  const more = problems.length - MOST_PROBLEMS;
  return (
    <Banner role="alert" tone="warn" Icon={FileWarning} lead="The config was not reloaded.">
      The file was refused at <Time at={at} />, and the one before it is still running.
      <ul className="mt-0.5 font-mono text-xs leading-5">
        {problems.slice(0, MOST_PROBLEMS).map((problem) => (
          <li key={problem}>{problem}</li>
        ))}
        {more > 0 && <li>and {more} more, which watchglass check lists</li>}
      </ul>
    </Banner>
  );
}

interface BannerProps {
  role: "alert" | "note";
  tone: string;
  Icon: LucideIcon;
  lead: string;
  children: ReactNode;
}

function Banner({ role, tone, Icon, lead, children }: BannerProps) {
  return (
    <div
      role={role}
      data-tone={tone}
      className="flex gap-2 border-b bg-fill/12 px-3 py-1.5 sm:px-5"
    >
      <Icon aria-hidden className="mt-0.75 size-3.5 shrink-0 text-tone" />
      <div className="min-w-0 wrap-anywhere">
        <strong className="font-medium">{lead}</strong> {children}
      </div>
    </div>
  );
}

function ConnectYourOwn() {
  return (
    <Popover.Root>
      <Popover.Trigger className="font-medium underline decoration-faint underline-offset-3 hover:decoration-ink">
        Connect your own systems
      </Popover.Trigger>
      <Popover.Content
        aria-label="Connect your own systems"
        sideOffset={8}
        collisionPadding={12}
        className="card z-40 w-[min(26rem,100vw-1.5rem)] border-faint p-4 shadow-xl"
      >
        <p>Stop the demo, and start Watchglass with your addresses:</p>
        <pre className="mt-2 rounded-md bg-sunken p-3 font-mono text-xs leading-5 whitespace-pre-wrap">
          {"npm start -- --etcd http://127.0.0.1:2379 \\\n  --kubeconfig ~/.kube/config"}
        </pre>
        <p className="mt-3">
          Or write this file and run <code className="text-xs">npm start</code>. Watchglass only
          reads from what it watches.
        </p>
        <ConfigSample yaml={`${etcdSample}\n${clusterSample}`} />
      </Popover.Content>
    </Popover.Root>
  );
}

/** A note and not an alert, which would be read aloud again whenever a figure moves. */
export function OverloadBanner() {
  const { stretch } = usePart("run");
  if (!stretch) return null;
  const lead = `Probes are slowed: ${slowdownCauses[stretch.cause]}.`;
  return (
    <Banner role="note" tone="warn" Icon={Gauge} lead={lead}>
      {describeSlowdown(stretch)} A node's status may be that old.
    </Banner>
  );
}

export function SetAsideBanner() {
  const { setAside } = usePart("run");
  if (!setAside) return null;
  return (
    <Banner role="alert" tone="warn" Icon={DatabaseBackup} lead="The history database was corrupt.">
      It was moved to <code className="text-xs">{setAside.file}</code> at <Time at={setAside.at} />,
      and a new one was begun. Nothing was deleted, but earlier moments and notes are not shown.
    </Banner>
  );
}
