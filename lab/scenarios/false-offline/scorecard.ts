import type { ClusterVerdict } from "@/lib/kinds/cluster/cluster";
import type { Comparison, Figure, Side } from "@/lib/protocol/lab";
import { formatDuration, plural } from "@/lib/util/format";

export type Verdict = Pick<ClusterVerdict, "ready" | "reason" | "failedChecks">;

/** What the lab is doing to the cluster. */
type Period = "calm" | "restart" | "outage";

interface Reads {
  served: number;
  total: number;
}

/** What one checker has said. Times are of the scorecard's clock. */
class Account {
  verdict: Verdict | undefined;
  /** Its spells of anything but Ready in the restart. */
  readonly alarms: { from: number; to?: number }[] = [];
  readonly readsInAlarms: Reads = { served: 0, total: 0 };
  /** The numbers of the drains in which it named the `shutdown` check. */
  readonly drainsNamed = new Set<number>();
  outage: { noticedInMs: number; verdict: Verdict } | undefined;

  get openAlarm() {
    return this.alarms.find(({ to }) => to === undefined);
  }
}

const notYet: Figure = { text: "Not yet", tone: "unknown" };

/** Holds what both checkers said against what the lab did and how real requests fared. */
export class Scorecard {
  private readonly accounts: Record<Side, Account> = { naive: new Account(), ours: new Account() };
  private readonly restartReads: Reads = { served: 0, total: 0 };
  private period: Period = "calm";
  private periodBegan = 0;
  private drains = 0;

  constructor(private readonly now = () => performance.now()) {}

  begin(period: Period): void {
    this.period = period;
    this.periodBegan = this.now();
    for (const { openAlarm } of Object.values(this.accounts)) {
      if (openAlarm) openAlarm.to = this.periodBegan;
    }
  }

  /** The first drain begins the restart. */
  beginDrain(): void {
    if (this.drains++ === 0) this.begin("restart");
  }

  verdictOf(side: Side): Verdict | undefined {
    return this.accounts[side].verdict;
  }

  said(side: Side, verdict: Verdict): void {
    const account = this.accounts[side];
    account.verdict = verdict;
    if (this.period === "restart") {
      const { openAlarm } = account;
      if (verdict.ready !== "True" && !openAlarm) account.alarms.push({ from: this.now() });
      if (verdict.ready === "True" && openAlarm) openAlarm.to = this.now();
      if (verdict.failedChecks.includes("shutdown")) account.drainsNamed.add(this.drains);
    }
    if (this.period === "outage" && verdict.ready === "False") {
      account.outage ??= { noticedInMs: this.now() - this.periodBegan, verdict };
      if (verdict.failedChecks.length > 0) account.outage.verdict = verdict;
    }
  }

  /** A real request has ended. */
  read(isServed: boolean): void {
    if (this.period !== "restart") return;
    const alarmed = Object.values(this.accounts).filter(({ openAlarm }) => openAlarm);
    for (const reads of [this.restartReads, ...alarmed.map((each) => each.readsInAlarms)]) {
      reads.total++;
      if (isServed) reads.served++;
    }
  }

  compare(): Comparison[] {
    const { accounts, restartReads, drains } = this;
    const ask = (id: string, question: string, figure: (account: Account) => Figure) => ({
      id,
      question,
      naive: figure(accounts.naive),
      ours: figure(accounts.ours),
    });
    const inRestart = (figure: (account: Account) => Figure) =>
      restartReads.total > 0 ? figure : () => notYet;
    return [
      ask(
        "false-alarms",
        "How often did it call the cluster offline in the restart?",
        inRestart((account) => falseAlarms(account, this.now())),
      ),
      ask(
        "served-while-offline",
        "How many real requests succeeded while it said so?",
        inRestart(servedWhileOffline),
      ),
      ask(
        "failed-requests",
        "How many real requests failed in the restart?",
        inRestart(() => failedRequests(restartReads)),
      ),
      ask(
        "drains-named",
        "How many drains did it know for what they were?",
        inRestart((account) => drainsNamed(account, drains)),
      ),
      ask("outage-noticed", "How soon did it report the real outage?", outageNoticed),
      ask("checks-named", "Which failing checks did it name?", checksNamed),
    ];
  }
}

function falseAlarms({ alarms }: Account, now: number): Figure {
  if (alarms.length === 0) return { value: 0, text: "Never", tone: "ok" };
  const ms = alarms.reduce((sum, { from, to = now }) => sum + to - from, 0);
  const text = `${plural(alarms.length, "time")}, for ${formatDuration(ms)}`;
  return { value: alarms.length, text, tone: "bad" };
}

function servedWhileOffline({ alarms, readsInAlarms: { served, total } }: Account): Figure {
  const text = alarms.length === 0 ? "It never said so" : outOf(served, total, "request");
  return { value: served, text, tone: served > 0 ? "bad" : "ok" };
}

function failedRequests({ served, total }: Reads): Figure {
  const value = total - served;
  return { value, text: outOf(value, total, "request"), tone: value > 0 ? "bad" : "ok" };
}

function drainsNamed({ drainsNamed: { size } }: Account, drains: number): Figure {
  return { value: size, text: outOf(size, drains, "drain"), tone: size < drains ? "warn" : "ok" };
}

function outageNoticed({ outage }: Account): Figure {
  if (!outage) return notYet;
  const value = Math.round(outage.noticedInMs);
  return { value, text: `After ${formatDuration(value)}`, tone: "ok" };
}

function checksNamed({ outage }: Account): Figure {
  if (!outage) return notYet;
  const { failedChecks, reason } = outage.verdict;
  if (failedChecks.length === 0) return { value: 0, text: `None: ${reason}`, tone: "warn" };
  return { value: failedChecks.length, text: failedChecks.join(", "), tone: "ok" };
}

function outOf(part: number, whole: number, noun: string): string {
  return `${part} of ${plural(whole, noun)}`;
}
