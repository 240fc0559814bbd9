import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { hasControllers } from "@/lab/binaries";
import { startControllerManager, startScheduler } from "@/lab/controllers";
import { startFaultProxy } from "@/lab/fault-proxy";
import { ownApiServer } from "@/test/api-servers";
import { watchControlPlane } from "@/test/control-plane";
import { stopAfterTest } from "@/test/stop-after-test";

const leaseSeconds = 6;
const [MANAGER, SCHEDULER] = ["kube-controller-manager", "kube-scheduler"];
const running = { [MANAGER]: "renewing", [SCHEDULER]: "renewing" };
const down = (name) => `controller_down:prod/${name}`;

describe.skipIf(!hasControllers())("with a real controller manager and scheduler", () => {
  let server, manager, scheduler;

  beforeAll(async () => {
    server = await ownApiServer();
    [manager, scheduler] = await Promise.all([
      startControllerManager({ server, leaseSeconds }),
      startScheduler({ server, leaseSeconds }),
    ]);
  });
  afterAll(async () => {
    await Promise.all([manager?.stop(), scheduler?.stop()]);
    await server?.stop();
  });

  async function watchRunning(kubeconfig = server.kubeconfig()) {
    await Promise.all([manager.start(), scheduler.start()]);
    const watchglass = await watchControlPlane({ kubeconfig });
    await expect.poll(watchglass.statuses("controllers")).toEqual(running);
    await expect.poll(watchglass.problems).toEqual({});
    return watchglass;
  }

  test("dead controllers are named and page, are no failure of writes, and are found by a later start too", async () => {
    const { problems, paged, cluster, metrics, events, state, get } = await watchRunning();
    expect((await state()).watches).toEqual([]);
    const began = new Date().toISOString();
    // One leaves its Lease as it was, and the other releases it to nobody.
    await Promise.all([manager.kill(), scheduler.terminate()]);
    const later = await watchControlPlane({ kubeconfig: server.kubeconfig() });

    const both = { [down(MANAGER)]: null, [down(SCHEDULER)]: null };
    await expect.poll(problems).toEqual(both);
    await expect.poll(() => paged().sort()).toEqual(Object.keys(both));
    expect(await cluster()()).toMatchObject({ ready: "True", frozenSince: expect.any(String) });
    expect(await metrics()).toContain(
      `watchglass_controller_up{cluster="prod",controller="${MANAGER}"} 0`,
    );

    // It has not seen the released Lease's duration, so it waits for longer than writes would take.
    await expect.poll(later.problems).toEqual(both);
    expect((await later.events("controller.observed")).map(({ status }) => status)).not.toContain(
      "renewing",
    );
    expect(await cluster()()).toMatchObject({ writes: { status: "passing" } });

    await Promise.all([manager.start(), scheduler.start()]);
    await expect.poll(problems).toEqual({});
    expect(await cluster()()).not.toHaveProperty("frozenSince");
    const { entries } = await get(`timeline?from=${began}&to=${new Date().toISOString()}`);
    const told = entries.filter(({ subject }) => subject === `prod/${MANAGER}`);
    expect(told.map(({ happened }) => happened)).toEqual(["is down", "is running again"]);
    // Dozens of renewals have gone by.
    expect((await events("controller.observed", "object.changed")).length).toBeLessThan(12);
  });

  test("a link that goes silent makes the controllers stale, and never down", async () => {
    const link = await stopAfterTest(startFaultProxy(server.port));
    const kubeconfig = server.kubeconfig({ server: `https://127.0.0.1:${link.port}` });
    const { statuses, events, problems } = await watchRunning(kubeconfig);
    link.silence();
    await expect
      .poll(statuses("controllers"))
      .toEqual({ [MANAGER]: "stale", [SCHEDULER]: "stale" });
    expect(await problems()).toMatchObject({
      [`controller_stale:prod/${MANAGER}`]: "cluster_failing_probes:prod",
    });
    link.cut();
    link.heal();
    await expect.poll(statuses("controllers")).toEqual(running);
    expect((await events("controller.observed")).map(({ status }) => status)).not.toContain(
      "lapsed",
    );
  });

  test("an etcd that is out of space is failing writes, which explains the controllers", async () => {
    const { problems, paged, cluster } = await watchRunning();
    const { maintenance } = server.etcd.client;
    const { member_id: memberID } = (await maintenance.status()).header;
    const [NOSPACE, ACTIVATE, DEACTIVATE] = [1, 1, 2];
    const alarm = (action) => maintenance.alarm({ action, alarm: NOSPACE, memberID });
    await alarm(ACTIVATE);
    onTestFinished(() => alarm(DEACTIVATE));

    const writes = "writes_failing:prod";
    await expect
      .poll(problems)
      .toMatchObject({ [writes]: null, [down(MANAGER)]: writes, [down(SCHEDULER)]: writes });
    await expect.poll(paged).toContain(writes);
    expect(await cluster()()).toMatchObject({ observed: "ready", ready: "True" });

    await alarm(DEACTIVATE);
    await expect.poll(problems).not.toHaveProperty([writes]);
  });
});
