import { CHAPTER_EDITION, chapterWriter } from "@/lib/timeline/chapter";
import type { Journal } from "@/server/store/journal";
import type { Steps } from "@/server/util/steps";
import { tallyChanges } from "./count-changes";
import { tellStretch } from "./tell-stretch";

/** Writes the oldest chapter that is missing, and says whether there was one. */
export function* writeChapter(journal: Journal): Steps<boolean> {
  const stretch = journal.unsummarised(CHAPTER_EDITION);
  if (!stretch) return false;
  const { after, through, from } = stretch;
  const writer = chapterWriter(from);
  const start = () => journal.checkpointAfter(after);
  yield* tellStretch(journal, start, { after, before: through + 1 }, writer);
  const changes = yield* tallyChanges(journal, stretch);
  const { chapter: body, members: parts } = writer.finish();
  yield* journal.addSummary(stretch, { edition: CHAPTER_EDITION, body, parts, changes });
  yield;
  return true;
}
