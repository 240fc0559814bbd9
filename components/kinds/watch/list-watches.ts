import { withHeadings } from "@/components/ui/group-heading";
import type { SourceRow } from "@/components/ui/source-list";
import { labelWords, ownerOf, routingLabels } from "@/lib/core/ownership";
import { narrow } from "@/lib/core/selection";
import { kinds } from "@/lib/kinds";
import { assessWatch } from "@/lib/kinds/watch/assess";
import { groupByLabel, type Labels } from "@/lib/model/labels";
import type { PageState } from "@/lib/protocol/page/page";
import { capitalise, compareNames } from "@/lib/util/format";
import { search } from "@/lib/util/search";

interface Filter {
  selector: Labels | undefined;
  group: string | undefined;
  query: string;
}

/** The rows of the list, and the watch to open when none is chosen. */
export function listWatches(state: PageState, { selector, group, query }: Filter) {
  const ordered = [...state.watches.values()].sort(
    (a, b) => compareNames(a.kind, b.kind) || compareNames(a.id, b.id),
  );
  const { watches } = narrow(state, selector);
  const taken = ordered.filter(({ id }) => watches.has(id));
  const matches = search(query);
  const ownerOfWatch = (watch: string) => ownerOf(state, { watch });
  const listed = taken
    .filter(({ id, target }) => matches(id, target, labelWords(ownerOfWatch(id))))
    .map((watch): SourceRow => {
      const { reading, reason, place } = assessWatch(watch, state);
      const [trail, resyncs] = [kinds.watches.strip(watch), watch.resyncTrail];
      return { id: watch.id, reading, reason: capitalise(reason), trail, resyncs, place };
    });
  const labelsOf = ({ id }: SourceRow) => routingLabels(ownerOfWatch(id));
  const rows =
    group === undefined ? listed : withHeadings(groupByLabel(listed, group, labelsOf, "value"));
  return { rows, first: (taken[0] ?? ordered[0])?.id };
}
