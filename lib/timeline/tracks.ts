import { compareTones, staleReading } from "../reading/reading";
import { without, type Interval, type Span } from "../recent/spans";
import type { Subject, Turn } from "./follow-subjects";
import { worstSpans } from "./worst-spans";
import { floorTo, lengthOf, overlap } from "./zoom";

export interface Track {
  subject: Subject;
  spans: Span[];
}

type OpenTrack = Track & Pick<Turn, "at" | "reading">;

/** Each subject's states over a range. Time in a gap is stale, whatever was last known. */
export class Tracks {
  private readonly tracks = new Map<string, OpenTrack>();
  private readonly mostSpans: number;

  constructor(
    private readonly range: Interval,
    private readonly bucketMs: number,
    private readonly gaps: readonly Interval[],
  ) {
    this.mostSpans = 2 * (lengthOf(range) / bucketMs + 2);
  }

  add({ subject, at, reading }: Turn): void {
    const track = this.tracks.get(subject.key);
    if (!track) return void this.tracks.set(subject.key, { subject, spans: [], at, reading });
    // A turn may be dated back, but not past the one before it.
    const since = Math.max(at, track.at);
    this.close(track, since);
    track.subject = subject;
    track.at = since;
    track.reading = reading;
  }

  finish(): Track[] {
    for (const track of this.tracks.values()) this.close(track, this.range.to);
    return [...this.tracks.values()].filter(({ spans }) => spans.length > 0);
  }

  private close(track: OpenTrack, until: number): void {
    const { at, reading } = track;
    if (!reading) return;
    // Trouble that began and ended within a millisecond still happened.
    const isTrouble = reading.tone === "bad" || reading.tone === "warn";
    const from = Math.max(at, this.range.from);
    const to = Math.min(Math.max(until, isTrouble ? at + 1 : at), this.range.to);
    if (to <= from) return;
    const held = { from, to, reading };

    // A flapping subject must not grow with the range.
    if (track.spans.length > this.mostSpans) track.spans = worstSpans(track.spans, this.bucketMs);
    const holes: Span[] = [];
    for (const gap of this.gaps) {
      if (gap.from < to && gap.to > from)
        holes.push({ ...overlap(gap, held), reading: staleReading });
    }
    if (holes.length === 0) this.append(track.spans, held);
    else track.spans.push(...without([held], holes), ...holes);
  }

  /** A bucket shows only its worst state, so a span that another hides there need not be kept. */
  private append(spans: Span[], span: Span): void {
    const last = spans.at(-1);
    const start = floorTo(span.from, this.bucketMs);
    if (last && last.to > start && last.to <= span.from && span.to < this.range.to) {
      const order = compareTones(span.reading.tone, last.reading.tone);
      const endsThere = span.to <= start + this.bucketMs;
      const beganThere = last.from >= start;
      if (order > 0 && endsThere) return;
      if (order === 0 && endsThere && beganThere) span.from = last.from;
      if (beganThere && (order < 0 || (order === 0 && endsThere))) spans.pop();
    }
    spans.push(span);
  }
}
