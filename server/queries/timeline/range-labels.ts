import type { EventType } from "@/lib/core/events";
import { ownerOf, routingLabels } from "@/lib/core/ownership";
import { reduce } from "@/lib/core/reduce";
import { selects, selectsEvent } from "@/lib/core/selection";
import { emptyState, kindOf, type State, type TableName } from "@/lib/core/state";
import { upstreamOf } from "@/lib/kinds/node/node";
import type { Description } from "@/lib/model/kind";
import type { Belonging, Labels } from "@/lib/model/labels";
import type { LaneMember } from "@/lib/timeline/turns";
import type { Interval } from "@/lib/util/interval";
import type { History } from "@/server/store/journal";
import { eachEvent, scanStart } from "../recording";

/** The events that make a row, or say whose it is. */
const ARRIVALS: EventType[] = [
  "config.owners",
  "watch.added",
  "upstream.configured",
  "cluster.configured",
  "cluster.karmada",
  "apiserver.observed",
  "controller.observed",
  "etcd.configured",
  "gateway.status",
  "finding.raised",
  "certificate.seen",
  "object.unhealthy",
  "webhook.failing",
];

/** Whose everything in a range was, with what was removed during it. The last labels that a thing had count. */
export class RangeLabels {
  private readonly state: State;
  private readonly isSelected: (belonging: Belonging) => boolean;
  private readonly members = new Map<string, boolean>();
  readonly hasEvent: (told: Pick<Description, "place" | "labels">) => boolean;

  constructor(history: History, { from, to }: Interval, selector: Labels = {}) {
    const start = scanStart(history, Math.max(from, history.oldest()?.at ?? from)) ?? emptyState;
    const events = [...eachEvent(history, { after: start.seq, to, types: ARRIVALS })];
    const told = [start.run.owners, ...events.filter((event) => event.type === "config.owners")];
    const owners = {
      sources: Object.fromEntries(told.flatMap((each) => Object.entries(each?.sources ?? {}))),
      clusters: Object.fromEntries(told.flatMap((each) => Object.entries(each?.clusters ?? {}))),
    };
    this.state = { ...reduce(start, events), run: { ...start.run, owners } };
    this.isSelected = selects(this.state, selector);
    this.hasEvent = selectsEvent(this.state, selector);
  }

  /** Maintenance may bear on anybody. */
  hasMember(member: LaneMember): boolean {
    const has =
      this.members.get(member.key) ??
      (member.table === "maintenance" ||
        this.isSelected(this.belongingOf(member.table, member.id)));
    this.members.set(member.key, has);
    return has;
  }

  hasWatch(watch: string): boolean {
    return this.isSelected({ watch });
  }

  labelsOf(table: TableName, id: string): Labels {
    return routingLabels(ownerOf(this.state, this.belongingOf(table, id)));
  }

  /** A node leaves by the event that names its upstream, and an etcd's members have no event above. */
  private belongingOf(table: TableName, id: string): Belonging {
    if (table === "nodes") return { upstream: upstreamOf(id) };
    if (table === "etcdMembers") return { source: id.slice(0, id.indexOf("/")) };
    const row = this.state[table].get(id);
    return row ? kindOf(table).belongsTo(row) : {};
  }
}
