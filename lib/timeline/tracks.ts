import { compareTones, staleReading } from "../model/assessment";
import type { LaneMember, Turn } from "./follow-subjects";
import { SpanList } from "./span-list";
import { without, type Interval, type Span } from "./spans";
import { worstOfAll } from "./worst-spans";
import { lengthOf, overlap } from "./zoom";

export interface Track {
  subject: LaneMember;
  spans: SpanList;
  /** The span that reaches the end of the range. */
  lasting?: Span;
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
    if (!track) {
      const spans = new SpanList();
      return void this.tracks.set(subject.key, { subject, spans, lasting: undefined, at, reading });
    }
    // A turn may be dated back, but not past the one before it.
    const since = Math.max(at, track.at);
    this.close(track, since);
    track.subject = subject;
    track.at = since;
    track.reading = reading;
  }

  finish(): Track[] {
    for (const track of this.tracks.values()) this.close(track, this.range.to);
    return [...this.tracks.values()].filter(({ spans }) => spans.readings.length > 0);
  }

  private close(track: OpenTrack, until: number): void {
    const { at, reading } = track;
    if (!reading) return;
    // Trouble that began and ended within a millisecond still happened.
    const isTrouble = reading.tone === "bad" || reading.tone === "warn";
    const from = Math.max(at, this.range.from);
    const to = Math.min(Math.max(until, isTrouble ? at + 1 : at), this.range.to);
    if (to <= from) return;

    // A flapping subject must not grow with the range.
    if (track.spans.readings.length > this.mostSpans) {
      const { spans } = track;
      track.spans = new SpanList();
      for (const span of worstOfAll((visit) => spans.forEach(visit), this.bucketMs)) {
        track.spans.add(span.from, span.to, span.reading);
      }
    }
    if (to < this.range.to && !this.hasGap(from, to)) {
      track.spans.addVisible(from, to, reading, this.bucketMs);
      return;
    }
    const held = { from, to, reading };
    const holes = this.gaps
      .filter((gap) => gap.from < to && gap.to > from)
      .map((gap) => ({ ...overlap(gap, held), reading: staleReading }));
    for (const span of [...without([held], holes), ...holes]) {
      track.spans.add(span.from, span.to, span.reading);
      const { lasting } = track;
      const isWorse = !lasting || compareTones(span.reading.tone, lasting.reading.tone) < 0;
      if (span.to >= this.range.to && isWorse) track.lasting = span;
    }
  }

  private hasGap(from: number, to: number): boolean {
    for (const gap of this.gaps) if (gap.from < to && gap.to > from) return true;
    return false;
  }
}
