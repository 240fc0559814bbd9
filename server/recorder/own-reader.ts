import type { ObjectPage, PageQuery } from "../queries/object-pages";
import type { Queries, Reader } from "../queries/queries";
import type { Question } from "../queries/questions";
import { runGently, type Steps } from "../util/steps";
import type { Recorder } from "./recorder";

type CacheOf = (watch: string) => { page(query: PageQuery): ObjectPage } | undefined;

/** The server's own history, as far as it is committed. */
export function ownReader(recorder: Recorder, queries: Queries, cacheOf?: CacheOf): Reader {
  const { journal } = recorder;
  const to = recorder.committedUpTo();
  const extent = { from: journal.history.oldest()?.at ?? to, to };
  return {
    extent,
    async ask(question, signal) {
      // The rest of a large first list is written just after its event.
      if (question.ask === "objects" || question.ask === "export") await journal.whenWritten();
      const unsaved = await runGently(unsavedFor(question, recorder));
      const [error, gap] = [journal.outage?.error ?? "", journal.unrecorded()];
      const of = { file: journal.history.file, extent, outage: gap && { error, gap }, unsaved };
      return queries.call({ call: "ask", of, question }, signal);
    },
    live: {
      state: (nodeKeys) => recorder.current(nodeKeys),
      objects(watch, query) {
        const { watches, seq } = recorder.committed();
        const page = watches.has(watch) ? cacheOf?.(watch)?.page(query) : undefined;
        return page && { ...page, seq };
      },
    },
  };
}

/** The last of the roll-ups are only in this thread's memory, so they go with the question. */
function* unsavedFor(question: Question, { sightings, clock }: Recorder): Steps<string[]> {
  if (question.ask !== "series" && question.ask !== "trend" && question.ask !== "export") return [];
  const only = question.ask === "export" ? undefined : question.series;
  const blocks: string[] = [];
  for (const block of sightings.rollups.unsavedParts(Math.min(question.to, clock.now()), only)) {
    blocks.push(JSON.stringify(block));
    yield;
  }
  return blocks;
}
