"use client";

import { Unplug } from "lucide-react";
import type { ComponentType } from "react";
import type { ViewName } from "@/lib/place";
import { ClustersView } from "../clusters/clusters-view";
import { IncidentsView } from "../incidents/incidents-view";
import { useTheme } from "../navigation/use-preferences";
import { useView } from "../navigation/use-url";
import { views } from "../navigation/views";
import { OverviewView } from "../overview/overview-view";
import { ReplayProvider } from "../replay/replay-provider";
import { StreamProvider } from "../stream/stream-provider";
import { useLink, useLinkStatus } from "../stream/use-stream";
import { TimelineView } from "../timeline/timeline-view";
import { Empty } from "../ui/empty";
import { Skeleton } from "../ui/fetched";
import { UpstreamsView } from "../upstreams/upstreams-view";
import { WatchesView } from "../watches/watches-view";
import { Banners } from "./banners";
import { Header } from "./header";
import { useShortcuts } from "./use-shortcuts";

const screens: Record<ViewName, ComponentType> = {
  overview: OverviewView,
  upstreams: UpstreamsView,
  watches: WatchesView,
  clusters: ClustersView,
  timeline: TimelineView,
  incidents: IncidentsView,
};

export function Dashboard() {
  const [theme] = useTheme();
  useShortcuts();
  return (
    <StreamProvider>
      <ReplayProvider>
        <div data-theme={theme} className="flex h-dvh flex-col">
          <a href="#view" className="button fixed top-2 left-2 z-50 not-focus:-translate-y-12">
            Skip to the view
          </a>
          <Header />
          <Main />
        </div>
      </ReplayProvider>
    </StreamProvider>
  );
}

function Main() {
  const view = useView();
  const link = useLinkStatus();
  const stale = link === "reconnecting";
  const Screen = screens[view];
  return (
    <main className="flex min-h-0 flex-1 flex-col">
      <title>{`${stale ? "Stale · " : ""}${views[view].title} · Watchglass`}</title>
      <Banners />
      <div
        key={view}
        id="view"
        tabIndex={-1}
        data-stale={stale || undefined}
        className="relative flex min-h-0 flex-1 flex-col overflow-y-auto outline-none"
      >
        {link === "connecting" ? <Connecting /> : <Screen />}
      </div>
    </main>
  );
}

function Connecting() {
  const { error } = useLink();
  if (error !== undefined) {
    return (
      <Empty Icon={Unplug} title="The live stream cannot be reached">
        The last try ended with “{error}”, and the page keeps trying. Check that Watchglass is
        running, and that any proxy in between passes its socket.io requests.
      </Empty>
    );
  }
  return (
    <div className="flex-1 p-3 sm:p-5">
      <div className="card h-full">
        <Skeleton what="the present state" />
      </div>
    </div>
  );
}
