import { staleReading } from "../reading/reading";
import { without, type Interval, type Span } from "../recent/spans";
import { subjectKey, type Subject, type Turn } from "./follow-subjects";
import { worstSpans } from "./worst-spans";
import { lengthOf, overlap } from "./zoom";

export interface Track {
  subject: Subject;
  spans: Span[];
}

/** Each subject's states over a range. Time in a gap is stale, whatever was last known. */
export class Tracks {
  private readonly tracks = new Map<string, Track & { open: Turn }>();
  private readonly mostSpans: number;

  constructor(
    private readonly range: Interval,
    private readonly bucketMs: number,
    private readonly gaps: readonly Interval[],
  ) {
    this.mostSpans = 2 * (lengthOf(range) / bucketMs + 2);
  }

  add(turn: Turn): void {
    const key = subjectKey(turn.subject);
    const track = this.tracks.get(key);
    if (track) this.close(track, turn.at);
    this.tracks.set(key, { subject: turn.subject, spans: track?.spans ?? [], open: turn });
  }

  finish(): Track[] {
    for (const track of this.tracks.values()) this.close(track, this.range.to);
    return [...this.tracks.values()].filter(({ spans }) => spans.length > 0);
  }

  private close(track: Track & { open: Turn }, until: number): void {
    const { at, reading } = track.open;
    if (!reading) return;
    // Trouble that began and ended within a millisecond still happened.
    const isTrouble = reading.tone === "bad" || reading.tone === "warn";
    const held = overlap({ from: at, to: Math.max(until, isTrouble ? at + 1 : at) }, this.range);
    if (lengthOf(held) <= 0) return;

    // A flapping subject must not grow with the range.
    if (track.spans.length > this.mostSpans) track.spans = worstSpans(track.spans, this.bucketMs);
    const holes = this.gaps
      .filter(({ from, to }) => from < held.to && to > held.from)
      .map((gap) => ({ ...overlap(gap, held), reading: staleReading }));
    track.spans.push(...without([{ ...held, reading }], holes), ...holes);
  }
}
