import type { Socket } from "socket.io";
import type { StreamEvent } from "@/lib/core/events";
import { toSnapshot } from "@/lib/core/state";
import { isoTime } from "@/lib/model/fields";
import type { Card } from "@/lib/protocol/cards/card";
import { CardFilter } from "@/lib/protocol/cards/card-filter";
import type { BrowserMessages, ServerMessages } from "@/lib/protocol/socket";
import type { Recorder } from "@/server/recorder/recorder";

/** All that a card's socket is sent. It never resumes: what is on the card may have changed. */
export class CardFeed {
  private filter: CardFilter;
  private followed: string[] = [];

  constructor(
    private readonly socket: Socket<BrowserMessages, ServerMessages>,
    private readonly card: Card,
    private readonly recorder: Recorder,
  ) {
    this.filter = this.restate();
  }

  pass(events: readonly StreamEvent[]): void {
    const batch = this.filter.pass(events);
    if (batch) this.socket.emit("batch", batch);
  }

  /** A card has no objects or charts, so only nodes can be followed. The next beat has them. */
  follow(nodes: string[]): void {
    this.followed = nodes;
  }

  /** A new snapshot waits for the heartbeat, so a storm of config costs one a second. */
  beat(): void {
    const { recorder } = this;
    const state = recorder.committed();
    if (this.filter.outdated) this.filter = this.restate();
    this.socket.emit("heartbeat", {
      at: isoTime(recorder.clock.now()),
      seq: this.filter.seq,
      ...this.filter.freshness(recorder.sightings.freshness(state, this.followed)),
      series: [],
    });
  }

  private restate(): CardFilter {
    const filter = new CardFilter(this.card, this.recorder.current());
    // No event would end the gap that a stale state has.
    if (this.recorder.staleGap()) this.socket.conn.close();
    else this.socket.emit("snapshot", toSnapshot(filter.snapshot));
    return filter;
  }
}
