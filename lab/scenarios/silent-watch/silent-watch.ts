import { setTimeout as sleep } from "node:timers/promises";
import type { Place } from "@/lib/model/place";
import { messageOf } from "@/server/util/errors";
import { pause } from "@/server/util/signals";
import { namespace } from "@/lab/demo/manifests";
import { scenario, type Stage } from "../scenario";
import { sides, setUp, untilBothWatch, WATCH, type Setup } from "./setup";
import { figures } from "./figures";

const FOLLOWED = "invoices";
const DOOMED = "coupons";
const FOLLOW_SECONDS = 4;
/** Enough to show a loop, however slowly a busy machine turns it. */
const POLLS = 10;
const TIMEOUT_SECONDS = 10;

const ourWatch = (tab?: string) => (): Place => ({ view: "watches", watch: WATCH, tab });

// No step leaves a measurement for the next to take, so a pause between them changes no timing.
export const silentWatch = scenario({
  id: "silent-watch",
  title: "The silent watch",
  summary:
    "A Kubernetes client can poll, hang, lag and go blind without a word. Two clients meet the same faults on one real API server.",
  sides: {
    naive: "A small real client: a model of the fabric8 Kubernetes client's old behaviour.",
    ours: "An ordinary Watchglass watch and its waits. One proxy counts both sides' requests.",
  },
  lanes: [
    { kind: "changes", prefix: WATCH },
    { kind: "watches", prefix: WATCH },
    { kind: "other", prefix: "Waits" },
  ],
  prepare: setUp,
  compare: ({ naive, ours, actions }) =>
    figures({ naive: naive.measure(actions), ours: ours.measure(actions) }),
  steps: [
    {
      title: "Follow one object",
      doing: `Both sides follow the deployment ${FOLLOWED} until it is Available, ${FOLLOW_SECONDS} s from now.`,
      lookAt: "The request charts. The model asks again and again. We list once and watch once.",
      why: "?watch=1 on an object's own URL is a plain GET. It looks like a watch, and is a loop.",
      place: ourWatch("waits"),
      act: followOneObject,
    },
    {
      title: "Delete what they wait for",
      doing: `Both sides wait up to ${TIMEOUT_SECONDS} s for the deployment ${DOOMED}. The lab deletes it.`,
      lookAt: "Our wait ends at once, as deleted. The model is still waiting.",
      why: "An object that is gone will never be Available.",
      place: ourWatch("waits"),
      act: deleteTheTarget,
    },
    {
      title: "The model runs out of time",
      doing: "Nothing more. The model got the deletion too, and ignored it.",
      lookAt: "How long each wait outlived its target, and the reason that each gave.",
      why: "A pipeline stands still for the whole timeout, and then blames slowness.",
      place: ourWatch("waits"),
      async act({ naive }, { until }) {
        await until("the model's wait to end", () => naive.outcomeOf(DOOMED));
      },
    },
    {
      title: "End both watches cleanly",
      doing: `The proxy ends both streams cleanly, as a server's timeout does. Then ${FOLLOWED} is scaled.`,
      lookAt: "The event's delay. We watch again at once. The model backs off first.",
      why: "A clean end is routine. Only an error is a reason to back off.",
      place: ourWatch("changes"),
      act: writeAfterCleanEnd,
    },
    {
      title: "Revoke their access",
      doing:
        "The lab deletes their RoleBinding. That does not end an open watch, so a clean end follows.",
      lookAt:
        "Our watch has failed, with the server's 403. The model gets 403s too, and shows none.",
      why: "A refused watch that says nothing looks just like a quiet cluster.",
      place: ourWatch(),
      act: revokeAccess,
    },
    {
      title: "Give it back",
      doing: `The lab scales ${FOLLOWED} while both are locked out, then restores the RoleBinding.`,
      lookAt: "Our watch is live again and has the change. The 403 stays on the timeline.",
      why: "It resumes where it stopped, so nothing is lost, and the outage is on record.",
      place: ourWatch("changes"),
      act: restoreAccess,
    },
  ],
});

async function followOneObject({ admin, client, naive, ours, actions }: Setup, stage: Stage) {
  await admin.createDeployment(FOLLOWED);
  actions.followed = { object: FOLLOWED, isOver: false };
  await startOurWait(FOLLOWED, "1m", stage);
  const finishLater = async () => {
    await sleep(FOLLOW_SECONDS * 1000, undefined, { signal: stage.signal });
    await stage.until("the model to poll", () => naive.count("read", FOLLOWED) >= POLLS);
    await admin.makeAvailable(FOLLOWED);
  };
  await Promise.all([client.follow(FOLLOWED), finishLater()]);
  await stage.until("our wait to be met", () => ours.outcomeOf(FOLLOWED) === "met");
  actions.followed.isOver = true;
}

async function deleteTheTarget(
  { admin, proxy, client, naive, ours, actions }: Setup,
  stage: Stage,
) {
  await admin.createDeployment(DOOMED);
  const began = performance.now();
  // Long enough for a viewer to see the wait running.
  const glimpse = pause(1500, stage.signal);
  await startOurWait(DOOMED, `${TIMEOUT_SECONDS}s`, stage);
  void client
    .wait(DOOMED, TIMEOUT_SECONDS * 1000)
    .catch(messageOf)
    .then((outcome) => naive.waitEnded(DOOMED, outcome));
  await untilBothWatch(stage, proxy, DOOMED);
  await glimpse;
  stage.signal.throwIfAborted();

  const at = performance.now();
  await admin.deleteDeployment(DOOMED);
  // A wait that had run out anyway would say nothing about either side.
  if (performance.now() - began > TIMEOUT_SECONDS * 1000) {
    throw new Error(`the machine is too busy: the waits ran out before ${DOOMED} was deleted`);
  }
  actions.deleted = { object: DOOMED, at };
  await stage.until("our wait to end", () => ours.outcomeOf(DOOMED));
}

async function writeAfterCleanEnd(setup: Setup, stage: Stage) {
  const { admin, proxy, actions } = setup;
  await untilBothWatch(stage, proxy);
  proxy.endWatches();
  const at = performance.now();
  const version = await admin.scale(FOLLOWED, 2);
  actions.written = { version, at };
  await stage.until("the change to reach both sides", () =>
    sides.every((side) => setup[side].hasDelivered(version)),
  );
}

async function revokeAccess({ admin, proxy, naive, ours, actions }: Setup, { until }: Stage) {
  await admin.revoke();
  proxy.endWatches();
  await until("our watch to show a 403", () => ours.refusals().shown > 0);
  await until("the model to be refused", () => naive.refusals().got > 0);
  actions.isRevoked = true;
}

async function restoreAccess({ admin, ours }: Setup, { until }: Stage) {
  const version = await admin.scale(FOLLOWED, 3);
  await admin.grant();
  await until("our watch to deliver the change", () => ours.hasDelivered(version));
}

async function startOurWait(name: string, timeout: string, { watchglass }: Stage) {
  const key = `${namespace}/${name}`;
  await watchglass.api("POST", "waits", { watch: WATCH, key, for: "condition=Available", timeout });
}
