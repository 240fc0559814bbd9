import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import type { ReplicaRow } from "@/lib/protocol/replicas";
import { version } from "@/package.json";
import type { Config } from "../config/config";
import { Recorder, type RecorderOptions } from "../recorder/recorder";
import { localRecords } from "../store/local-records";
import { openJournal } from "../store/open-journal";
import type { Records } from "../store/records";
import type { Logger } from "../util/log";
import type { AgentsHome } from "./agents-home";

/** A stretch of time for which this process is the one that observes and pages. */
export interface Term {
  signal: AbortSignal;
  /** Whether another replica carries on when it ends. */
  isShared: boolean;
  /** False while another replica may have taken over without our knowing. */
  mayPage(): boolean;
  /** Whether it is, or ended, out of reach of PostgreSQL. */
  isAlone(): boolean;
  /** Out of reach of PostgreSQL, another replica may be the one that takes the agents. */
  onAgentsMove?(listener: (areElsewhere: boolean) => void): void;
}

/** Starts observing. It resolves once the term's signal has aborted, and all has stopped. */
export type Observe = (term: Term) => Promise<void>;

/** This process's place: by itself on a data folder, or among replicas on PostgreSQL. */
export interface Membership {
  readonly id: string;
  readonly recorder: Recorder;
  readonly records: Records;
  /** Among replicas. */
  readonly agents?: AgentsHome;
  /** Calls `observe` whenever that falls to this process, which is listening on the port. */
  start(port: number, observe: Observe): Promise<void>;
  /** Gives a function that does the work where the observing is. Both ends must be JSON. */
  onLeader<Input, Answer>(
    name: string,
    work: (input: Input) => Answer | Promise<Answer>,
  ): (input: Input) => Promise<Answer>;
  /** Resolves once what was written through any replica before now can be read here. */
  caughtUp(): Promise<void>;
  replicas(): ReplicaRow[];
  /** Where another replica listens, as `host:port`: the one with this id, or the agents' one. */
  addressOf(id?: string): string | undefined;
  /** Call it after the signal has aborted. The journal is closed last, after its other readers. */
  close(readersClosed: Promise<void>): Promise<void>;
}

export interface MembershipOptions extends Pick<RecorderOptions, "contents" | "listener"> {
  config: Config;
  run: { demo: boolean };
  log: Logger;
  signal: AbortSignal;
}

/** New for each process, so that one which has restarted is never taken for the one before. */
export function newReplicaId(): string {
  return `${hostname().replace(/[^\w.-]/g, "")}-${randomBytes(3).toString("hex")}`;
}

/** One process, which always leads. */
export function soleMember({ config, log, signal, ...options }: MembershipOptions): Membership {
  const { history } = config;
  const id = newReplicaId();
  const open: RecorderOptions["open"] = (how) => openJournal(history.dir, how);
  const recorder = new Recorder({ ...options, open, limits: history });
  let observing: Promise<void> | undefined;
  return {
    id,
    recorder,
    records: localRecords(history.dir, recorder.journal, log),
    start(_port, observe) {
      observing = observe({ signal, isShared: false, mayPage: () => true, isAlone: () => false });
      return Promise.resolve();
    },
    onLeader: (_name, work) => async (input) => work(input),
    caughtUp: () => Promise.resolve(),
    replicas: () => [{ id, role: "leader", self: true, version }],
    addressOf: () => undefined,
    async close(readersClosed) {
      await Promise.all([observing, readersClosed]);
      recorder.close();
    },
  };
}
