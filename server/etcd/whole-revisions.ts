/** Cuts events into runs of about `size`. A revision is atomic, so none is cut in two. */
export function* wholeRevisions<Event extends { kv: { mod_revision: string } }>(
  events: readonly Event[],
  size: number,
): Generator<{ revision: string; run: Event[] }> {
  let run: Event[] = [];
  for (const [index, event] of events.entries()) {
    run.push(event);
    const revision = event.kv.mod_revision;
    const next = events[index + 1]?.kv.mod_revision;
    if (next === undefined || (next !== revision && run.length >= size)) {
      yield { revision, run };
      run = [];
    }
  }
}
