import { groupBy } from "@/lib/util/group-by";
import type { Answer, ListedMember, Report } from "./answer";

/** A member, and the answer that is its own. It has none if no configured address is. */
export interface Seat extends Omit<ListedMember, "id"> {
  /** Absent for an address that is some member's, though nothing tells whose. */
  id?: string;
  answer?: Answer;
}

export interface Seating {
  seats: Seat[];
  /** How many members have a vote, if that is known. */
  voters?: number;
  /** Addresses that give no report and are no member's. */
  strays: string[];
}

/** Works out which member is behind each configured address, and which addresses are balancers. */
export class Roster {
  private members: Report["members"];
  /** The members that have answered at each address. */
  private readonly heardAt = new Map<string, Set<string>>();
  private readonly relays = new Set<string>();

  nameOf(id: string): string {
    return this.members?.list.find((member) => member.id === id)?.name ?? id;
  }

  seat(answers: readonly Answer[]): Seating {
    this.learn(answers);
    const { list = [], isWhole = true } = this.members ?? {};
    const strays: Answer[] = [];
    const nameless: Answer[] = [];
    const owned = new Map<string, Answer>();

    // A member that has two addresses is judged by the one that answers.
    for (const answer of answers.toSorted((a, b) => Number(!a.report) - Number(!b.report))) {
      const [id, ...others] = this.ownersOf(answer.address, list);
      const isShared = others.length > 0 || this.relays.has(answer.address);
      if (id !== undefined && !isShared && !owned.has(id)) owned.set(id, answer);
      else if (answer.report) continue;
      else if (id === undefined && !this.heardAt.has(answer.address)) nameless.push(answer);
      else strays.push(answer);
    }

    let seats: Seat[] = list.map((member) => ({ ...member, answer: owned.get(member.id) }));
    const vacant = seats.filter(({ answer }) => !answer);
    let voters = list.filter(({ isLearner }) => !isLearner).length;
    if (!this.members || (isWhole && vacant.length === 0)) strays.push(...nameless);
    else if (isWhole && nameless[0] && nameless.length >= vacant.length) {
      // They are the members that are left, though which is at which address may not be known.
      const address = nameless.map((answer) => answer.address).join(" or ");
      for (const seat of vacant) seat.answer = { ...nameless[0], address };
    } else {
      if (nameless.length >= vacant.length) seats = seats.filter(({ answer }) => answer);
      voters += Math.max(nameless.length - vacant.length, 0);
      const byAddress = { advertised: [], isLearner: false };
      seats.push(...nameless.map((answer) => ({ ...byAddress, name: answer.address, answer })));
    }
    return { seats, voters: this.members && voters, strays: strays.map(({ address }) => address) };
  }

  private ownersOf(address: string, list: readonly ListedMember[]): string[] {
    const heard = list.filter(({ id }) => this.heardAt.get(address)?.has(id));
    const owners = heard.length > 0 ? heard : list.filter((m) => m.advertised.includes(address));
    return owners.map(({ id }) => id);
  }

  private learn(answers: readonly Answer[]): void {
    const reports = answers.flatMap(({ report }) => report ?? []);
    for (const { address, report } of answers) {
      if (!report) continue;
      this.heardAt.set(address, (this.heardAt.get(address) ?? new Set<string>()).add(report.id));
      if (report.isRelayed) this.relays.add(address);
    }
    // The member that is furthest on has the newest list.
    const whole = reports
      .filter(({ members }) => members?.isWhole)
      .sort((a, b) => Number(b.hasLeader) - Number(a.hasLeader) || b.applied - a.applied)[0];
    if (whole?.members) this.members = { list: namedApart(whole.members.list), isWhole: true };
    else if (reports.some(({ members }) => members)) this.members = this.fromParts(answers);
  }

  /** Each member that gives metrics knows itself and its peers. One that has gone silent stays. */
  private fromParts(answers: readonly Answer[]): Report["members"] {
    const parts = answers.map(({ address, report }) => {
      const isShared = (this.heardAt.get(address)?.size ?? 0) > 1;
      const known = this.members?.list.filter(({ id }) => this.heardAt.get(address)?.has(id));
      const list = report?.members?.list ?? known ?? [];
      return isShared ? list.map((member) => ({ ...member, name: member.id })) : list;
    });
    const isNamed = ({ id, name }: ListedMember) => Number(name !== id);
    const byId = groupBy(
      parts.flat().sort((a, b) => isNamed(b) - isNamed(a)),
      ({ id }) => id,
    );
    return { list: [...byId.values()].map(([best]) => best), isWhole: false };
  }
}

/** etcd lets two members have one name. */
function namedApart(list: readonly ListedMember[]): ListedMember[] {
  return list.map((member) =>
    list.some(({ id, name }) => name === member.name && id !== member.id)
      ? { ...member, name: `${member.name} (${member.id})` }
      : member,
  );
}
