import { skipToken, useMutation, useQuery } from "@tanstack/react-query";
import { useIsLive } from "@/components/data/replay/use-replay";
import { useSend } from "@/components/data/use-send";
import { queryKeys } from "@/components/data/stream/query-cache";
import { useLiveRun, useLiveStatus } from "@/components/data/stream/use-live";
import type { Reading } from "@/lib/model/assessment";
import type { Place } from "@/lib/model/place";
import type { LabRun, LabState } from "@/lib/protocol/lab";
import type { Interval } from "@/lib/util/interval";

/** The lab as the socket last told of it. It is not recorded, and so does not follow the cursor. */
export function useLab(): LabState | undefined {
  const { demo } = useLiveRun();
  const { data } = useQuery<LabState>({ queryKey: queryKeys.lab, queryFn: skipToken });
  return demo ? data : undefined;
}

/** Whether the page shows the lab as it is now, and so may act on it. */
export function useIsCurrent(): boolean {
  const isLive = useIsLive();
  return useLiveStatus() === "live" && isLive;
}

export interface Order {
  method?: "PUT" | "DELETE";
  route: string;
  body?: object;
}

/** Tells the lab to do something. What comes of it arrives by the socket, in order. */
export function useOrder() {
  // Next can be meant twice within a second, so `OrderButton` tells a double click itself.
  const send = useSend(0);
  return useMutation({
    mutationFn: ({ method, route, body }: Order) => send(method ?? "POST", `lab/${route}`, body),
  });
}

const phases: Record<NonNullable<LabRun["phase"]>, Reading> = {
  preparing: { tone: "busy", label: "Preparing" },
  playing: { tone: "busy", label: "Running" },
  pausing: { tone: "busy", label: "Pausing after this step" },
  paused: { tone: "off", label: "Paused" },
  tidying: { tone: "busy", label: "Putting the lab back" },
};

const endings: Record<Exclude<LabRun["status"], "running">, Reading> = {
  done: { tone: "ok", label: "Done" },
  failed: { tone: "bad", label: "Failed" },
  stopped: { tone: "off", label: "Stopped" },
};

export function readRun({ status, phase = "playing" }: LabRun): Reading {
  return status === "running" ? phases[phase] : endings[status];
}

/**
 * Where the dashboard shows a step. Only the present one is shown live: later steps undo it, and a
 * run's sources go when it ends, so any other is shown at the moment when its effect was seen.
 */
export function placeOf({ status, phase, steps }: LabRun, index: number): Place | undefined {
  const step = steps[index];
  if (!step?.place) return undefined;
  const isPresent = status === "running" && phase !== "tidying" && index === steps.length - 1;
  return { ...step.place, incident: "", at: isPresent ? "" : (step.seenAt ?? step.at) };
}

/** A window moves by this much at a time, so that the picture holds still in between. */
const STRIDE_MS = 20_000;
const MARGIN_MS = 2000;
const IDLE_MS = 120_000;

/** The stretch of time to show: all of a run, or without one the last two minutes. */
export function windowOf(
  run: Pick<LabRun, "startedAt" | "endedAt"> | undefined,
  now: number,
): Interval {
  const roundUp = (ms: number) => Math.ceil(ms / STRIDE_MS) * STRIDE_MS;
  if (!run) return { from: roundUp(now) - IDLE_MS, to: roundUp(now) };
  const from = Date.parse(run.startedAt) - MARGIN_MS;
  if (run.endedAt) return { from, to: Date.parse(run.endedAt) + MARGIN_MS };
  return { from, to: from + Math.max(STRIDE_MS, roundUp(now + MARGIN_MS - from)) };
}
