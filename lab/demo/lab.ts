import type { FaultAction, LabScenario, LabState, Pace } from "@/lib/protocol/lab";
import { HttpError } from "@/server/api/http-error";
import type { Logger } from "@/server/util/log";
import { every } from "@/server/util/signals";
import { takingTurns } from "@/server/util/steps";
import { Run, saveRun } from "../scenarios/run";
import type { Scenario, Watchglass } from "../scenarios/scenario";
import { activities, BackgroundFaults } from "./activity";
import { faultTargets } from "./fault-targets";
import { describeTarget, type Target } from "./target";
import type { World } from "./world";

const REPORT_MS = 200;

export interface LabOptions {
  world: World;
  scenarios: readonly Scenario[];
  watchglass: () => Promise<Watchglass>;
  log: Logger;
  signal: AbortSignal;
}

/** Says who may break the demo's world: a scenario, a person or the background, one at a time. */
export class Lab {
  private readonly targets: Target[];
  private readonly background: BackgroundFaults;
  private readonly runs = new Map<string, Run>();
  private readonly followers = new Set<(lab: LabState) => void>();
  private wantsBackground = true;
  private readonly inTurn = takingTurns();

  constructor(private readonly options: LabOptions) {
    const { world, log, signal } = options;
    this.targets = faultTargets(world, log, signal);
    this.background = new BackgroundFaults(world, this.targets, log, signal);
  }

  /** Runs the shop and its background faults. It ends only by throwing, when aborted. */
  async live(): Promise<void> {
    const { world, signal } = this.options;
    let reported = "";
    every(REPORT_MS, signal, () => {
      if (this.followers.size === 0) return;
      const state = this.state();
      const text = JSON.stringify(state);
      if (text !== reported) for (const follower of this.followers) follower(state);
      reported = text;
    });
    this.background.start();
    await Promise.all(activities(world, () => this.playing() !== undefined, signal));
  }

  /** Call it after the signal has aborted. */
  async ended(): Promise<void> {
    await Promise.all([this.playing()?.ended, this.inTurn(() => this.background.stop())]);
  }

  state(): LabState {
    const background = this.playing() ? "paused" : "on";
    return {
      scenarios: this.options.scenarios.map((scenario) => this.describe(scenario)),
      targets: this.targets.map(describeTarget),
      background: this.wantsBackground ? background : "off",
    };
  }

  follow(listener: (lab: LabState) => void): () => void {
    listener(this.state());
    this.followers.add(listener);
    return () => this.followers.delete(listener);
  }

  scenario(id: string): LabScenario {
    return this.describe(this.find(id));
  }

  async run(id: string, pace: Pace): Promise<void> {
    const scenario = this.find(id);
    const { world, log, signal } = this.options;
    const watchglass = await this.options.watchglass();
    this.refuseWhilePlaying();
    const clear = () => this.inTurn(() => this.healAll());
    const run = new Run(scenario, { pace, world, watchglass, clear, log, signal });
    this.runs.set(id, run);
    void run.ended.then(() => this.resumeBackground());
  }

  /** The run of a scenario that is playing now. */
  controls(id: string): Pick<Run, "pause" | "resume" | "stop"> {
    const run = this.runs.get(this.find(id).outline.id);
    if (run?.isRunning) return run;
    throw new HttpError(409, `the scenario "${id}" is not running`);
  }

  async save(id: string, title: string | undefined) {
    const { outline } = this.find(id);
    const run = this.runs.get(id);
    if (!run || run.isRunning) throw new HttpError(409, `"${id}" has no run that has ended`);
    const watchglass = await this.options.watchglass();
    return this.inTurn(() => saveRun(run, title ?? `Lab run: ${outline.title}`, watchglass));
  }

  /** Background faults end with the first fault by hand, since they would undo it. */
  fault(id: string, action: FaultAction): Promise<void> {
    const target = this.targets.find((each) => each.id === id);
    if (!target) throw new HttpError(404, `the lab has no "${id}"`);
    const { isPossible, run } = target.actions[action] ?? {};
    if (!isPossible || !run) {
      const actions = Object.keys(target.actions).join(", ");
      throw new HttpError(400, `"${id}" takes only these actions: ${actions}`);
    }
    this.refuseWhilePlaying();
    return this.inTurn(async () => {
      if (!isPossible()) {
        const condition = target.condition().label.toLowerCase();
        throw new HttpError(409, `cannot ${action} "${id}", which is ${condition}`);
      }
      this.wantsBackground = false;
      await this.background.stop();
      this.options.log.info(`Lab: ${action} ${id}`);
      if (isPossible()) await run();
    });
  }

  heal(): Promise<void> {
    this.refuseWhilePlaying();
    return this.inTurn(() => this.healAll()).then(() => this.resumeBackground());
  }

  /** Turning them on heals what was broken by hand. */
  async setBackground(isOn: boolean): Promise<void> {
    this.wantsBackground = isOn;
    if (this.playing()) return;
    await (isOn ? this.heal() : this.inTurn(() => this.background.stop()));
  }

  private async healAll(): Promise<void> {
    await this.background.stop();
    await Promise.all(this.targets.map(({ heal }) => heal()));
  }

  private resumeBackground(): void {
    if (this.wantsBackground && !this.playing()) this.background.start();
  }

  private playing(): Run | undefined {
    return [...this.runs.values()].find((run) => run.isRunning);
  }

  private refuseWhilePlaying(): void {
    const id = this.playing()?.outline.id;
    if (id) throw new HttpError(409, `the scenario "${id}" is running: let it end, or stop it`);
  }

  private find(id: string): Scenario {
    const { scenarios } = this.options;
    const found = scenarios.find(({ outline }) => outline.id === id);
    if (found) return found;
    const ids = scenarios.map(({ outline }) => outline.id).join(", ");
    throw new HttpError(404, `there is no scenario "${id}": the lab has ${ids}`);
  }

  private describe({ outline }: Scenario): LabScenario {
    const run = this.runs.get(outline.id)?.describe();
    return { ...outline, status: !run || run.status === "stopped" ? "idle" : run.status, run };
  }
}
