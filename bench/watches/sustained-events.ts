import { setTimeout as sleep } from "node:timers/promises";
import { formatNumber, plural } from "@/lib/util/format";
import type { BenchContext } from "../harness/benchmark";
import { bareRate, startIntake, streamPair, type Writes } from "./start-intake";
import { startStore, type Store } from "./start-store";

/** Longer than the journal may put off its upkeep. */
const LIVE_SECONDS = 90;
/** More would outgrow etcd's default quota. */
const MOST_EVENTS = 3_000_000;
const EVENTS_AT_A_TIME = 10_000;

/** Watchglass and a bare stream take in the same load, one after the other. */
export async function sustainedEvents(context: BenchContext): Promise<void> {
  const { quick } = context;
  await takeInLive(quick ? 10 : LIVE_SECONDS, context);
  await takeInBacklog(quick ? 20_000 : 50_000, 1, context);
  await takeInBacklog(quick ? 100_000 : 200_000, 10, context);
}

/** Writes come as fast as etcd commits them. Each stream has a new etcd. */
async function takeInLive(seconds: number, context: BenchContext): Promise<void> {
  async function writeOn({ etcd, write }: Store): Promise<Writes> {
    const writes = { after: await etcd.revision(), events: 0, keysPerRevision: 10 };
    const endsAt = performance.now() + seconds * 1000;
    while (performance.now() < endsAt && writes.events < MOST_EVENTS) {
      const pairs = Array.from({ length: EVENTS_AT_A_TIME }, () => streamPair(writes.events++));
      await write(pairs, writes.keysPerRevision);
    }
    return writes;
  }

  const first = await startStore(context);
  const after = await first.etcd.revision();
  const bare = await bareRate(first, after, () => writeOn(first), context.signal);
  await first.etcd.stop();

  const second = await startStore(context);
  const measure = await startIntake(second.etcd.url, context);
  await measure(`Writes for ${seconds} s, 10 keys a revision`, bare, () => writeOn(second));
  await second.etcd.stop();
}

/** etcd sends a backlog at up to 1,000 revisions every 100 ms, so rates depend on how full those are. */
async function takeInBacklog(events: number, keysPerRevision: number, context: BenchContext) {
  const { signal } = context;
  const store = await startStore(context);
  const { link, etcd } = store;
  const measure = await startIntake(store.linkUrl, context);
  link.cut();
  const writes = { after: await etcd.revision(), events, keysPerRevision };
  const pairs = Array.from({ length: events }, (_, index) => streamPair(index));
  await store.write(pairs, keysPerRevision);
  const feed = () => Promise.resolve(writes);
  const bare = await bareRate(store, writes.after, feed, signal);

  // The watch's pause before it connects again is no part of the intake.
  const { accepted } = link;
  link.heal();
  while (link.accepted === accepted) await sleep(1, undefined, { signal });
  const title = `A backlog of ${formatNumber(events)}, ${plural(keysPerRevision, "key")} a revision`;
  await measure(title, bare, feed);
  await etcd.stop();
}
