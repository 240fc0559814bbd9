import { hashKey } from "@tanstack/react-query";
import { alwaysAsked, type Asked } from "@/lib/protocol/page/asked";
import type { Question } from "@/lib/protocol/page/questions";

/** What the components on screen are asking, beyond what is always answered. */
export class Asks {
  private readonly open = new Set<readonly [Question, object]>();
  private readonly listeners = new Set<() => void>();
  private asked: Asked = {};

  readonly current = (): Asked => this.asked;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  /** Asks until the returned function is called. Of two of one name, the later stands. */
  add(name: Question, params: object): () => void {
    const ask = [name, params] as const;
    if (hashKey([params]) !== hashKey([alwaysAsked[name]])) this.open.add(ask);
    this.settleSoon();
    return () => {
      this.open.delete(ask);
      this.settleSoon();
    };
  }

  /** A component takes back its question just before it asks the next. */
  private settleSoon(): void {
    queueMicrotask(() => {
      const asked = Object.fromEntries(this.open);
      if (hashKey([asked]) === hashKey([this.asked])) return;
      this.asked = asked;
      for (const listener of this.listeners) listener();
    });
  }
}
