import { pino } from "pino";
import { reduce } from "@/lib/core/reduce";
import { emptyState } from "@/lib/core/state";
import { Alerting } from "@/server/alerts/alerting";
import { parseConfig } from "@/server/config/parse-config";
import { second, Story } from "./story";

export const UP = "static/pay";
export const hook = (name, type = "webhook", rest = {}) => ({
  name,
  type,
  url: `http://${name}.test/`,
  ...rest,
});

/** It is asked for its state every second, so it folds each event only once. */
class LongStory extends Story {
  private folded = emptyState;

  override get state() {
    return (this.folded = reduce(this.folded, this.events.slice(this.folded.seq)));
  }
}

/** The real alerting over a story, with a hand-moved clock and a stand-in for the network. */
export function rig({ receivers = [hook("a")], ...settings } = {}, addresses = ["a:80", "b:80"]) {
  const story = new LongStory().upstream(UP, [...addresses, "spare:80"]);
  const world = {
    story,
    time: 0,
    silences: [],
    failures: {},
    tries: [],
    recorded: [],
    logged: [],
    changes: 0,
  };
  const stored = {
    items: [],
    async change(edit) {
      if (world.diskIsFull) throw new Error("no space left on device");
      stored.items = structuredClone(edit(stored.items));
    },
  };
  let state, alerting;
  function start(alerts = { receivers, ...settings }) {
    alerting = new Alerting({
      state: () => state,
      silences: () => world.silences,
      record: (event) => world.recorded.push(event),
      stored,
      async send({ url, body }) {
        const to = new URL(url).hostname.split(".")[0];
        world.tries.push({ to, body, at: world.time, failed: to in world.failures });
        return world.failures[to];
      },
      now: () => second(world.time),
      log: pino({}, { write: (line) => world.logged.push(JSON.parse(line).msg) }),
      signal: new AbortController().signal,
      onChange: () => world.changes++,
    });
    alerting.configure(parseConfig({ alerts }, { dir: "/" }).alerts, "https://ops.test/wg");
  }
  start();
  const sent = (name = "a") =>
    world.tries.filter(({ to, failed }) => to === name && !failed).map(({ body }) => body);

  return Object.assign(world, {
    sent,
    stored,
    titles: (name?) => sent(name).map(({ title }) => title),
    report: (selector?) => alerting.report(selector),
    alerting: () => alerting,
    stats: () => alerting.stats(),
    turn(status, which = ["a:80"], reason = "connection refused") {
      for (const address of which) story.node(UP, address, status, { reason });
    },
    /** `each` adds what happens in a second, before it is judged. */
    async pass(seconds, each?: (time: number) => void) {
      state = story.state;
      for (let step = 0; step < seconds; step++) {
        story.at(++world.time);
        if (each) {
          each(world.time);
          state = story.state;
        }
        alerting.tick();
        await new Promise(setImmediate);
      }
    },
    reload: (alerts) =>
      alerting.configure(parseConfig({ alerts }, { dir: "/" }).alerts, "https://ops.test/wg"),
    async restart(meanwhile?: () => void, alerts?) {
      await alerting.settle();
      meanwhile?.();
      story.add({ type: "run.started", run: "two", demo: false });
      start(alerts);
    },
  });
}
