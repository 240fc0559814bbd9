import { pino } from "pino";
import { expect, test } from "vitest";
import { ask } from "@/test/ask";
import { serveForTest } from "@/test/serve-for-test";
import { Run, saveRun } from "./run";
import { scenario } from "./scenario";

const narration = { title: "A step", doing: "", lookAt: "", why: "" };

/** A run of steps that each end when told, and a list of all that has happened in it. */
function start({ pace = "quick", tidy = () => undefined } = {}) {
  const happened = [];
  let finish;
  const step = (name) => ({
    ...narration,
    async act({ count }, { until }) {
      let outcome;
      happened.push(name);
      count("acts");
      finish = (error) => (outcome = { error });
      const { error } = await until("the test", () => outcome);
      if (error) throw error;
    },
  });
  const script = scenario({
    id: "silent-watch",
    title: "",
    summary: "",
    sides: { naive: "", ours: "" },
    async prepare({ teardown, tally }) {
      teardown.add(() => (happened.push("tidied"), tidy()));
      return { count: tally("ours", "Acts", { acts: "ok" }) };
    },
    steps: [step("first"), step("second")],
    compare: () => [{ id: "happened", ours: { value: happened.length } }],
  });
  const run = new Run(script, {
    pace,
    clear: async () => happened.push("cleared"),
    log: pino({ level: "silent" }),
    signal: new AbortController().signal,
  });
  const reaches = (name) => expect.poll(() => happened.at(-1)).toBe(name);
  const pauses = () => expect.poll(() => run.describe().phase).toBe("paused");
  return { run, happened, reaches, pauses, finish: (error) => finish(error) };
}

test("a run clears the lab, plays its steps, and keeps its figures from before it tidied", async () => {
  const { run, happened, reaches, finish } = start();
  for (const name of ["first", "second"]) await reaches(name).then(() => finish());
  await run.ended;

  expect(happened).toEqual(["cleared", "first", "second", "tidied"]);
  const { status, steps, comparisons, tallies } = run.describe();
  expect(status).toBe("done");
  expect(steps.map(({ at, seenAt }) => at <= seenAt)).toEqual([true, true]);
  expect(comparisons[0].ours.value).toBe(3);
  expect(tallies[0].kinds[0].counts.reduce((sum, count) => sum + count)).toBe(2);
});

test("a pause lets the step end, and holds the next until it is resumed", async () => {
  const { run, happened, reaches, pauses, finish } = start();
  await reaches("first");
  run.pause();
  expect(run.describe().phase).toBe("pausing");
  finish();
  await pauses();
  run.resume();
  run.pause();
  await pauses();
  expect(happened).not.toContain("second");

  run.resume();
  await reaches("second").then(() => finish());
  await run.ended;
  expect(run.describe().status).toBe("done");
});

test("at the manual pace it waits after every step, the last too", async () => {
  const { run, happened, reaches, pauses, finish } = start({ pace: "manual" });
  for (const name of ["first", "second"]) {
    await reaches(name).then(() => finish());
    await pauses();
    expect(happened.at(-1)).toBe(name);
    run.resume();
  }
  await run.ended;
  expect(run.describe().status).toBe("done");
});

test("a run that is stopped, or whose step fails, tidies up and says which it was", async () => {
  const [stopped, failed] = [start(), start()];
  await stopped.reaches("first").then(() => stopped.run.stop());
  await failed.reaches("first").then(() => failed.finish(new Error("etcd is gone")));
  await Promise.all([stopped.run.ended, failed.run.ended]);

  expect(stopped.run.describe()).toMatchObject({ status: "stopped" });
  expect(failed.run.describe()).toMatchObject({ status: "failed", error: "etcd is gone" });
  for (const { happened } of [stopped, failed]) {
    expect(happened).toEqual(["cleared", "first", "tidied"]);
  }
});

test("a run that cannot put the lab back has failed", async () => {
  const { run, reaches, finish } = start({ tidy: () => Promise.reject(new Error("port taken")) });
  for (const name of ["first", "second"]) await reaches(name).then(() => finish());
  await run.ended;
  expect(run.describe()).toMatchObject({
    status: "failed",
    error: "the lab could not be put back: port taken",
  });
});

test("a run forgets its incident once that is deleted, and is saved again without new notes", async () => {
  const server = await serveForTest();
  const at = (await server.state()).at;
  const outline = { title: "A run", summary: "", sides: {}, steps: [] };
  const record = { status: "done", startedAt: at, steps: [], comparisons: [] };
  const run = { outline, describe: () => record };
  const listeners = new Set();
  const watchglass = {
    api: async (method, route, body) =>
      (await ask(server, `${method} /api/v1/${route}`, { body })).body,
    subscribe: (listener) => (listeners.add(listener), () => listeners.delete(listener)),
  };

  const { id } = await saveRun(run, "First", watchglass);
  expect(run.incident).toBe(id);
  await watchglass.api("DELETE", `incidents/${id}`);
  for (const listener of listeners) listener(await server.events("incidents.changed"));
  await expect.poll(() => [run.incident, listeners.size]).toEqual([undefined, 0]);

  const again = await saveRun(run, "Second", watchglass);
  expect((await server.get(`incidents/${again.id}/notes`)).notes).toHaveLength(2);
});
