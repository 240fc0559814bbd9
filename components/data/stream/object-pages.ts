import type { EventOf } from "@/lib/core/events";
import type { ObjectsPage } from "@/lib/protocol/socket";

export interface ObjectsFilter {
  watch: string;
  search: string;
}

export interface HeldPage extends ObjectsPage {
  /** The last key that the page covers, even once that is deleted. The last page has no end. */
  upTo?: string;
}

export function holdPage(page: ObjectsPage): HeldPage {
  return { ...page, upTo: page.cursor === undefined ? undefined : page.objects.at(-1)?.key };
}

/** Applies changes to the pages loaded so far. Applying the same ones again changes nothing. */
export function foldIntoPages(
  pages: HeldPage[],
  { watch, search }: ObjectsFilter,
  changes: readonly EventOf<"object.changed">[],
): HeldPage[] {
  const wanted = search.toLowerCase();
  const relevant = changes.filter(
    (change) => change.watch === watch && change.key.toLowerCase().includes(wanted),
  );
  return pages.map((page, index) => foldIntoPage(page, pages[index - 1]?.upTo, relevant));
}

function foldIntoPage(
  page: HeldPage,
  after: string | undefined,
  changes: readonly EventOf<"object.changed">[],
): HeldPage {
  const fresh = changes.filter((change) => change.seq > page.seq);
  const last = fresh.at(-1);
  if (!last) return page;

  const objects = new Map(page.objects.map((object) => [object.key, object]));
  let total = page.total;
  for (const { key, revision, change, after: summary } of fresh) {
    total += { added: 1, modified: 0, deleted: -1 }[change];
    if ((after !== undefined && key <= after) || (page.upTo !== undefined && key > page.upTo)) {
      continue;
    }
    if (change === "deleted") objects.delete(key);
    else objects.set(key, { key, revision, summary });
  }
  const inOrder = [...objects.values()].sort((a, b) => (a.key < b.key ? -1 : 1));
  return { ...page, objects: inOrder, total, seq: last.seq };
}
