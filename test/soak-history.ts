import { isoTime } from "@/lib/model/fields";

/** Times in these histories are given in seconds. */
export const at = (seconds) => isoTime(seconds * 1000);

export function status(seconds, to, fields = {}) {
  const retry = to === "retrying" && { error: "connection reset", retryAt: at(seconds + 1) };
  return { type: "watch.status", at: at(seconds), to, ...retry, ...fields };
}

export function fault(kind, from, to, deadUntil = to) {
  return { kind, from: from * 1000, to: to * 1000, deadUntil: deadUntil * 1000 };
}

/** A watch's history. Events get their `seq`, and each status the one before it as its `from`. */
export function watchHistory({ events = [], connections = [], ...fields } = {}) {
  let last = "syncing";
  const numbered = events.map((event, index) => {
    if (event.type !== "watch.status") return { ...event, seq: index + 1 };
    const from = last;
    last = event.to;
    return { ...event, seq: index + 1, from };
  });
  return {
    id: "w",
    kind: "etcd",
    writes: [],
    faults: [],
    losses: [],
    quiet: [],
    served: [],
    stored: [],
    endedAt: 200_000,
    connections: connections.map((seconds) => seconds * 1000),
    events: numbered,
    ...fields,
  };
}
