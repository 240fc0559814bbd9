import { namespace } from "@/lab/demo/manifests";
import { euEtcd } from "@/lab/demo/world";
import { reclaimEtcd } from "@/lab/etcd-space";
import { sendCall } from "@/lab/kube-call";
import { healthOf } from "@/lib/core/health";
import type { Problem } from "@/lib/core/problems";
import type { Comparison, Figure } from "@/lib/protocol/lab";
import { formatDuration, plural } from "@/lib/util/format";
import { every } from "@/server/util/signals";
import type { Stage } from "../scenario";

const ASK_EVERY_MS = 1000;
const TIMEOUT_MS = 5000;
const notYet: Figure = { text: "Not yet", tone: "unknown" };

export type Setup = Awaited<ReturnType<typeof setUp>>;

/** Starts real writes, and a checker that asks only `/readyz`, beside Watchglass's own checks. */
export async function setUp({ world, watchglass, signal, teardown, tally, until }: Stage) {
  const { name, etcd, api } = world.eu;
  const lab = { isFilled: false };
  teardown.add(() => lab.isFilled && reclaimEtcd(etcd.members));

  const problem = (kind: string): Problem | undefined =>
    healthOf(watchglass.state()).problems.find(
      (each) => each.kind === kind && [name, euEtcd.name].includes(each.subject),
    );
  await until(`the writes of ${name} to be seen working`, () => {
    return watchglass.state().clusters.get(name)?.writes?.status === "passing";
  });

  const seen = {
    /** The latest writes that ended the same way. One of the two is always 0. */
    inARow: { written: 0, refused: 0 },
    /** The answers that each side gave while writes were refused. */
    asked: 0,
    naiveAlarms: 0,
    ourAlarms: 0,
    naiveWarned: false,
    warning: undefined as Problem | undefined,
    outage: undefined as Problem | undefined,
    refusedAt: undefined as number | undefined,
  };
  const countWrite = tally(undefined, "Real writes", { Succeeded: "ok", Refused: "bad" });
  const title = "Verdict, each second";
  const countNaive = tally("naive", title, { Ready: "ok", "Not ready": "bad" });
  const countOurs = tally("ours", title, {
    Healthy: "ok",
    "Near its quota": "warn",
    Outage: "bad",
  });

  const succeeds = (answer: Promise<{ status: number }>) =>
    answer.then(
      ({ status }) => status === 200,
      () => false,
    );
  async function ask() {
    const mark = { metadata: { annotations: { "lab/written": new Date().toISOString() } } };
    const limit = AbortSignal.timeout(TIMEOUT_MS);
    const [isWritten, isReady] = await Promise.all([
      succeeds(sendCall(api, ({ core }) => core.patchNamespace(namespace, mark), limit)),
      succeeds(api.request("GET", "/readyz", undefined, { signal: limit })),
    ]);
    if (signal.aborted) return;
    const [warning, outage] = [problem("etcd_quota"), problem("etcd_alarm")];
    countWrite(isWritten ? "Succeeded" : "Refused");
    countNaive(isReady ? "Ready" : "Not ready");
    countOurs(outage ? "Outage" : warning ? "Near its quota" : "Healthy");

    const { written, refused } = seen.inARow;
    seen.inARow = { written: isWritten ? written + 1 : 0, refused: isWritten ? 0 : refused + 1 };
    seen.outage ??= outage;
    if (!isWritten) {
      seen.refusedAt ??= Date.now();
      seen.asked += 1;
      seen.naiveAlarms += Number(!isReady);
      seen.ourAlarms += Number(outage !== undefined);
    } else if (seen.refusedAt === undefined) {
      seen.warning ??= warning;
      seen.naiveWarned ||= !isReady;
    }
  }
  every(ASK_EVERY_MS, signal, () => void ask());
  return { name, etcd, lab, problem, seen };
}

export function compare({ seen }: Setup): Comparison[] {
  const { asked, naiveAlarms, ourAlarms, naiveWarned, warning, outage, refusedAt } = seen;
  const once = (figure: (at: number) => Figure) =>
    refusedAt === undefined ? notYet : figure(refusedAt);
  const none: Figure = { value: 0, text: "No", tone: "bad" };
  const alarms = (value: number): Figure => ({
    value,
    text: `${value} of ${plural(asked, "second")}`,
    tone: value > asked / 2 ? "ok" : "bad",
  });
  return [
    {
      id: "warning",
      question: "Was there a warning before the first write was refused?",
      naive: once(() => (naiveWarned ? { value: 1, text: "Yes", tone: "ok" } : none)),
      ours: once((at) => {
        const value = warning && at - Date.parse(warning.since);
        return value ? { value, text: `Yes, ${formatDuration(value)} before`, tone: "ok" } : none;
      }),
    },
    {
      id: "alarms",
      question: "For how long did it show an outage, while writes were refused?",
      naive: once(() => alarms(naiveAlarms)),
      ours: once(() => alarms(ourAlarms)),
    },
    {
      id: "cause",
      question: "What did it give as the cause?",
      naive: once(() => ({
        text: naiveAlarms > 0 ? "/readyz failed" : "Nothing: /readyz passed",
        tone: "bad",
      })),
      ours: outage ? { text: outage.title, tone: "ok" } : notYet,
    },
  ];
}
