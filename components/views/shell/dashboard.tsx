"use client";

import { LockKeyhole, Unplug } from "lucide-react";
import { useEffect, type ComponentType } from "react";
import { useParam, useView } from "@/components/data/address/address";
import { views } from "@/components/data/address/paths";
import { useTheme } from "@/components/data/address/use-preferences";
import { ReplayProvider } from "@/components/data/replay/replay-provider";
import { useReplay, useShown } from "@/components/data/replay/use-replay";
import { StreamProvider } from "@/components/data/stream/stream-provider";
import { useLink, useLinkStatus } from "@/components/data/stream/use-stream";
import { kindViews } from "@/components/kinds";
import { deferred, useFetchDeferred } from "@/components/ui/deferred";
import { Empty } from "@/components/ui/empty";
import { Loading } from "@/components/ui/fetched";
import type { ViewName } from "@/lib/model/place";
import { SignInLink } from "@/components/ui/sign-in-link";
import { LabScreen } from "../lab/lab-screen";
import { RunBar } from "../lab/run-bar";
import { OverviewView } from "../overview/overview-view";
import { ReplayKeys } from "../replay/controls";
import { ReplayBanner, ReplayFailure } from "../replay/replay-banner";
import { Banners, OverloadBanner, SetAsideBanner, SignedOutBanner } from "./banners";
import { Header } from "./header";
import { LabelBar } from "./label-bar";

const screens: Partial<Record<ViewName, ComponentType>> = {
  overview: OverviewView,
  ...Object.fromEntries(
    kindViews.flatMap(({ view, screen }) => (screen ? [[view, screen] as const] : [])),
  ),
  timeline: deferred(async () => (await import("../timeline/timeline-view")).TimelineView),
  alerts: deferred(async () => (await import("../alerts/alerts-view")).AlertsView),
  report: deferred(async () => (await import("../report/report-view")).ReportView),
  incidents: deferred(async () => (await import("../incidents/incidents-view")).IncidentsView),
  lab: LabScreen,
};

const Presentation = deferred(async () => (await import("../incidents/presentation")).Presentation);

/** These move the cursor themselves or ignore it, and so stay while its first moment loads. */
const keptWhileLoading: ViewName[] = ["timeline", "incidents", "alerts", "report"];

export function Dashboard() {
  const [theme] = useTheme();
  return (
    <StreamProvider>
      <ReplayProvider>
        <div data-theme={theme} className="flex h-dvh flex-col">
          <Page />
        </div>
      </ReplayProvider>
    </StreamProvider>
  );
}

function Page() {
  useFetchDeferred();
  const { incident } = useReplay();
  const presenting = useParam("present") !== undefined;
  return presenting && incident !== undefined ? <Presentation /> : <Views />;
}

function Views() {
  useShortcuts();
  return (
    <>
      <a href="#view" className="button fixed top-2 left-2 z-50 not-focus:-translate-y-12">
        Skip to the view
      </a>
      <ReplayKeys />
      <Header />
      <Main />
    </>
  );
}

function Main() {
  const view = useView();
  const shown = useShown();
  const stale = useLinkStatus() === "reconnecting";
  const live = shown.status === "live";
  const title = [!live && "Replay", stale && "Stale", views[view].title, "Watchglass"];
  return (
    <main className="relative flex min-h-0 flex-1 flex-col">
      <title>{title.filter(Boolean).join(" · ")}</title>
      {live ? (
        <div className="bg-surface">
          {view !== "lab" && <RunBar />}
          <Banners />
          <OverloadBanner />
          <SetAsideBanner />
        </div>
      ) : (
        <>
          <div className="bg-surface">
            <SignedOutBanner />
          </div>
          <ReplayBanner at={shown.at} />
        </>
      )}
      {view !== "incidents" && view !== "lab" && <LabelBar />}
      <div
        key={view}
        id="view"
        tabIndex={-1}
        data-stale={stale || undefined}
        className="relative flex min-h-0 flex-1 flex-col overflow-y-auto outline-none"
      >
        <Content view={view} />
      </div>
      {!live && (
        <div
          data-tone="accent"
          className="pointer-events-none absolute inset-0 z-30 border-2 border-fill"
        />
      )}
    </main>
  );
}

function Content({ view }: { view: ViewName }) {
  const shown = useShown();
  const link = useLinkStatus();
  const Screen = screens[view] ?? OverviewView;
  if (shown.status === "failed") return <ReplayFailure error={shown.error} retry={shown.retry} />;
  if (shown.status === "live" && link === "connecting") return <Connecting />;
  if (shown.status === "loading" && !keptWhileLoading.includes(view)) {
    return <Loading what="that moment" />;
  }
  return <Screen />;
}

function Connecting() {
  const { error, signedOut } = useLink();
  if (signedOut) {
    return (
      <Empty Icon={LockKeyhole} title="Nothing can be shown until you sign in">
        <SignInLink className="button mt-2 text-ink" />
      </Empty>
    );
  }
  if (error !== undefined) {
    return (
      <Empty Icon={Unplug} title="The live stream cannot be reached">
        The last try ended with “{error}”, and the page keeps trying. Check that Watchglass is
        running, and that any proxy in between passes its socket.io requests.
      </Empty>
    );
  }
  return <Loading what="the present state" />;
}

const steps: Record<string, number | undefined> = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 };

/** `/` searches, the arrows or j and k walk the rows of a list, and Escape closes the details. */
function useShortcuts(): void {
  useEffect(() => {
    document.addEventListener("keydown", onKey);
    return () => document.removeEventListener("keydown", onKey);
  }, []);
}

function onKey(event: KeyboardEvent): void {
  const { key, target } = event;
  if (event.defaultPrevented || event.metaKey || event.ctrlKey || event.altKey) return;
  if (!(target instanceof Element)) return;
  const leavesSearch = key === "ArrowDown" && target.matches("input[type=search]");
  if (target.matches("input, textarea, select") && !leavesSearch) return;

  if (key === "Escape") document.querySelector<HTMLElement>("[data-close]")?.click();
  const next = key === "/" ? shown("input[type=search]")[0] : nextRow(target, key);
  if (!next) return;
  event.preventDefault();
  next.focus();
  if (next instanceof HTMLInputElement) next.select();
}

function nextRow(from: Element, key: string): HTMLElement | undefined {
  const step = steps[key];
  if (step === undefined) return undefined;
  // Away from a list, the arrows are left to scroll.
  if (key.startsWith("Arrow") && !from.matches("[data-row], input")) return undefined;
  const rows = shown("[data-row]");
  const side = step > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  return rows.filter((row) => from.compareDocumentPosition(row) & side).at(step > 0 ? 0 : -1);
}

function shown(selector: string): HTMLElement[] {
  const all = [...document.querySelectorAll<HTMLElement>(selector)];
  return all.filter((element) => element.getClientRects().length > 0);
}
