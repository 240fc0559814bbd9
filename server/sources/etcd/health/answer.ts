/** How long a member may take to say how it is. */
export const ANSWER_MS = 3000;

/** An entry of the member list. Ids are in hex, as etcdctl and the logs show them. */
export interface ListedMember {
  id: string;
  name: string;
  /** Where it tells clients to reach it, as `host:port`. */
  advertised: string[];
  isLearner: boolean;
}

/** What one member says of itself, by its status or by its metrics. */
export interface Report {
  id: string;
  version?: string;
  hasLeader: boolean;
  /** The leader's id. Metrics give it only on the leader itself. */
  leader?: string;
  term?: number;
  /** Metrics count these in place of giving the term. */
  leaderChanges?: number;
  /** Raft indexes. */
  committed: number;
  applied: number;
  alarms: string[];
  size: number;
  inUse?: number;
  quota?: number;
  /** Metrics know only the peers that are connected, and not their names. */
  members?: { list: ListedMember[]; isWhole: boolean };
  /** A grpc-proxy passed the question on, to whichever member it chose. */
  isRelayed?: boolean;
}

/** What came of asking at one configured address, which is `host:port`. */
export type Answer = { address: string } & (
  | { is: "report"; report: Report }
  | { is: "failed" | "refused" | "untrusted"; error: string; report?: undefined }
);

export function addressOf(url: string): string {
  const { protocol, hostname, port } = new URL(url);
  return `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`;
}
