import type { LabApiServer } from "@/lab/api-server";
import type { Balancer } from "@/lab/balancer";
import type { Stage } from "../scenario";

/** Restarts replicas one at a time. A restart goes on through a pause, as a real one would. */
export class RollingRestart {
  private latest: { replica: LabApiServer; restarted: Promise<void> } | undefined;
  private isUnderWay = false;

  constructor(
    private readonly balancer: Balancer,
    private readonly stage: Pick<Stage, "until" | "teardown">,
  ) {
    stage.teardown.add(() => this.cutShort());
  }

  /**
   * Sends SIGTERM, and resolves once `isSeen`. Until then the balancer sends every new connection
   * to the draining replica: left to itself, it might turn away before a single probe had met it.
   */
  drain(replica: LabApiServer, what: string, isSeen: () => boolean): Promise<void> {
    return this.balancer.steering(replica, async () => {
      const restarted = replica.drain().then(replica.start);
      this.latest = { replica, restarted };
      this.isUnderWay = true;
      // Its failure is reported by whoever waits for it next.
      void Promise.allSettled([restarted]).then(() => (this.isUnderWay = false));
      await this.stage.until(what, () => {
        if (replica.phase() === "draining") return isSeen();
        throw new Error(`the replica's shutdown delay ended in the wait for ${what}`);
      });
    });
  }

  /** Resolves once the replica that was drained has started again, and the balancer uses it. */
  async replaced(): Promise<void> {
    if (!this.latest) return;
    const { replica, restarted } = this.latest;
    // Unlike the restart itself, this wait ends when the run is stopped.
    await this.stage.until("the replica to start again", () => !this.isUnderWay);
    await restarted;
    await this.stage.until("the replica to be in service", () =>
      this.balancer.isInService(replica),
    );
  }

  private async cutShort(): Promise<void> {
    if (this.latest?.replica.phase() === "draining") await this.latest.replica.kill();
    await this.latest?.restarted;
  }
}
