import { Monitor, Moon, Settings2, Sun } from "lucide-react";
import { Popover } from "radix-ui";
import { useTheme, useTimeZone } from "@/components/data/address/use-preferences";
import { useView } from "@/components/data/address/address";
import { useIsLive } from "@/components/data/replay/use-replay";
import type { Link } from "@/components/data/stream/stream-client";
import { useLiveLink, useLiveRun } from "@/components/data/stream/use-live";
import { PlaceLink } from "@/components/ui/place-link";
import { Segmented } from "@/components/ui/controls";
import { Badge } from "@/components/ui/status";
import { viewNames, views } from "@/components/data/address/paths";
import type { Reading } from "@/lib/model/assessment";
import { formatAge } from "@/lib/util/format";
import { AccountMenu } from "../access/account-menu";
import { CopyEmbedCode } from "../embed/copy-embed-code";
import { ReplayBadge } from "../replay/replay-banner";
import { Logo } from "./logo";
import { ReplicasMenu } from "./replicas-menu";

export function Header() {
  const present = useView();
  const { demo } = useLiveRun();
  const offered = viewNames.filter((view) => demo || view !== "lab");
  return (
    <header className="flex flex-wrap items-center gap-x-2 border-b bg-surface px-3 sm:px-5">
      <div className="flex h-12 items-center md:mr-4 xl:mr-8">
        <Logo />
      </div>
      <nav
        aria-label="Views"
        className="flex h-10 justify-between gap-3 max-[54rem]:order-last max-[54rem]:w-full max-sm:grid max-sm:h-auto max-sm:auto-rows-[2.25rem] max-sm:grid-cols-5 max-sm:gap-y-0 max-sm:gap-x-1 min-[54rem]:h-12 min-[54rem]:gap-4 xl:gap-6"
      >
        {offered.map((view) => (
          <PlaceLink
            key={view}
            to={{ view }}
            aria-current={view === present ? "page" : undefined}
            className="relative flex items-center justify-center font-medium text-muted transition-colors after:absolute after:inset-x-0 after:-bottom-px after:h-0.5 hover:text-ink aria-[current=page]:text-ink aria-[current=page]:after:bg-ink max-sm:text-xs min-[54rem]:-mx-2 min-[54rem]:px-2 min-[54rem]:after:inset-x-2"
          >
            {views[view].title}
          </PlaceLink>
        ))}
      </nav>
      <div className="ml-auto flex items-center gap-2">
        <LinkBadge />
        <ReplicasMenu />
        <CopyEmbedCode />
        <div className="ml-1 flex gap-2 max-lg:hidden">
          <Preferences />
        </div>
        <Popover.Root>
          <Popover.Trigger aria-label="Time zone and theme" className="button px-1.5! lg:hidden">
            <Settings2 aria-hidden className="size-3.5" />
          </Popover.Trigger>
          <Popover.Content
            aria-label="Time zone and theme"
            align="end"
            sideOffset={6}
            className="card z-40 flex gap-2 p-2 shadow-lg"
          >
            <Preferences />
          </Popover.Content>
        </Popover.Root>
        <AccountMenu />
      </div>
    </header>
  );
}

function LinkBadge() {
  const link = useLiveLink();
  const live = useIsLive();
  return (
    <div role="status" aria-live="off" aria-label="Link to the server" className="flex">
      {live ? <Badge reading={readLink(link)} /> : <ReplayBadge />}
    </div>
  );
}

function readLink(link: Link): Reading {
  if (link.status === "live") return { tone: "ok", label: "Live" };
  if (link.status === "connecting") {
    return link.signedOut
      ? { tone: "warn", label: "Signed out" }
      : { tone: "unknown", label: "Connecting" };
  }
  const why = link.signedOut ? "Signed out" : "Reconnecting";
  return { tone: "warn", label: `${why} · ${formatAge(link.now - link.heardAt)} old` };
}

function Preferences() {
  const [zone, setZone] = useTimeZone();
  const [theme, setTheme] = useTheme();
  return (
    <>
      <Segmented
        label="Time zone"
        value={zone}
        onChange={setZone}
        options={[
          { value: "local", label: "Local" },
          { value: "utc", label: "UTC" },
        ]}
      />
      <Segmented
        label="Theme"
        value={theme}
        onChange={setTheme}
        options={[
          { value: "system", name: "System", label: <Monitor aria-hidden className="size-3.5" /> },
          { value: "light", name: "Light", label: <Sun aria-hidden className="size-3.5" /> },
          { value: "dark", name: "Dark", label: <Moon aria-hidden className="size-3.5" /> },
        ]}
      />
    </>
  );
}
