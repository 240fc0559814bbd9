import { messageOf, plainly } from "@/server/util/errors";
import { onAbort } from "@/server/util/signals";
import { Refused } from "../../watch/source";
import { EtcdConnection, type Access } from "../etcd-connection";
import { addressOf, ANSWER_MS, type Answer, type ListedMember, type Report } from "./answer";

/** Less than a member may be silent for, so that one that was removed is never called down. */
const LIST_EVERY_MS = 2000;
/** Each sign-in costs etcd a bcrypt and a write to its log. */
const AFTER_REFUSAL_MS = 30_000;

/**
 * Asks one endpoint for its `Status` and `MemberList`, over a connection that it keeps. A member
 * answers both from memory, with or without a quorum. `Alarm` goes through raft and would hang, so
 * the alarms are taken from the status.
 */
export class StatusAsker {
  private readonly address: string;
  private link: { connection: EtcdConnection; close: () => void } | undefined;
  /** Outlasts a connection, because nobody can sign in without a quorum. */
  private readonly session = {};
  private listed: { at: number; list: ListedMember[] | undefined } | undefined;
  private refusal: { at: number; answer: Answer } | undefined;

  constructor(
    private readonly endpoint: string,
    private readonly access: Access,
    private readonly signal: AbortSignal,
  ) {
    this.address = addressOf(endpoint);
  }

  async ask(): Promise<Answer> {
    const { address, refusal } = this;
    if (refusal && performance.now() - refusal.at < AFTER_REFUSAL_MS) return refusal.answer;
    try {
      const report = await this.report(this.link?.connection ?? (await this.dial()));
      const self = report.members?.list.find(({ id }) => id === report.id);
      // If this is a balancer, the next connection may reach a member that has a leader.
      if (!report.hasLeader && !self?.advertised.includes(address)) this.hangUp();
      return { address, is: "report", report };
    } catch (cause) {
      this.hangUp();
      const error = plainly(messageOf(cause));
      if (!(cause instanceof Refused)) return { address, is: "failed", error };
      if (cause.reason === "tls") return { address, is: "untrusted", error };
      this.refusal = { at: performance.now(), answer: { address, is: "refused", error } };
      return this.refusal.answer;
    }
  }

  private async report(connection: EtcdConnection): Promise<Report> {
    const status = await connection.status();
    const id = hex(status.header.member_id);
    const list = await this.list(connection);
    // A grpc-proxy lists itself, with no id.
    const isRelayed = list?.every((member) => member.id === "0");
    return {
      id,
      version: status.version.slice(0, 64),
      hasLeader: status.leader !== "0",
      leader: status.leader === "0" ? undefined : hex(status.leader),
      term: Number(status.raftTerm),
      committed: Number(status.raftIndex),
      // Before 3.4, it is not given.
      applied: Number(status.raftAppliedIndex) || Number(status.raftIndex),
      alarms: status.errors.flatMap((error) => /\balarm:(\w{1,32})/.exec(error)?.[1] ?? []),
      size: Number(status.dbSize),
      inUse: Number(status.dbSizeInUse) || undefined,
      members: list && !isRelayed ? { list, isWhole: true } : undefined,
      isRelayed,
    };
  }

  private async list(connection: EtcdConnection): Promise<ListedMember[] | undefined> {
    const { listed } = this;
    const keepMs = listed?.list ? LIST_EVERY_MS : AFTER_REFUSAL_MS;
    if (listed && performance.now() - listed.at < keepMs) return listed.list;
    const members = await connection.members().catch((error: unknown) => {
      if (error instanceof Refused) return undefined;
      throw error;
    });
    const list = members?.map(({ ID, name, clientURLs, isLearner }) => ({
      id: hex(ID),
      // One that has been added and has never started has no name yet.
      name: name.slice(0, 253) || hex(ID),
      advertised: clientURLs.filter((url) => URL.canParse(url)).map(addressOf),
      isLearner,
    }));
    this.listed = { at: performance.now(), list };
    return list;
  }

  private async dial(): Promise<EtcdConnection> {
    const { endpoint, access, session } = this;
    const scope = new AbortController();
    const unlink = onAbort(this.signal, () => scope.abort());
    onAbort(scope.signal, unlink);
    const close = () => scope.abort();
    try {
      const connection = await EtcdConnection.dial(
        endpoint,
        access,
        ANSWER_MS,
        scope.signal,
        session,
      );
      this.link = { connection, close };
      return connection;
    } catch (error) {
      close();
      throw error;
    }
  }

  private hangUp(): void {
    this.link?.close();
    this.link = this.listed = undefined;
  }
}

function hex(id: string): string {
  return BigInt(id).toString(16);
}
