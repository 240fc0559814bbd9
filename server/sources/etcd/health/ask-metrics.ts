import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { z } from "zod";
import type { EtcdConfig } from "@/server/config/config";
import { errorCode, failureReason, mebibytes, messageOf } from "@/server/util/errors";
import { deadline, scoped } from "@/server/util/signals";
import { Refused } from "../../watch/source";
import { tlsOptions } from "../open-channel";
import { addressOf, ANSWER_MS, type Answer, type Report } from "./answer";

type Tls = EtcdConfig["tls"];

/** Even with `--metrics=extensive`, the page is under 1 MiB. */
const MOST_BYTES = 8 * 2 ** 20;

/** Asks a member by its `/metrics` and `/health`, which need no credentials that could read keys. */
export async function askMetrics(base: string, tls: Tls, signal: AbortSignal): Promise<Answer> {
  const address = addressOf(base);
  try {
    const report = await fetchMetrics(base, tls, signal);
    // Without a leader `/health` fails whatever the alarms are, and takes its time over it.
    const alarms = report.hasLeader ? await alarmsOf(base, tls, signal) : [];
    return { address, is: "report", report: { ...report, alarms } };
  } catch (error) {
    if (error instanceof Refused) {
      return {
        address,
        is: error.reason === "tls" ? "untrusted" : "refused",
        error: error.message,
      };
    }
    if (errorCode(error) === undefined) return { address, is: "failed", error: messageOf(error) };
    const reason = failureReason(error);
    return { address, is: /certificate|TLS/.test(reason) ? "untrusted" : "failed", error: reason };
  }
}

export async function fetchMetrics(base: string, tls: Tls, signal: AbortSignal): Promise<Report> {
  const { status, body } = await get(`${base}/metrics`, tls, signal);
  if (status === 200) return readMetrics(body, addressOf(base));
  const message = `/metrics answered HTTP ${status}`;
  throw status === 401 || status === 403 ? new Refused("permission", message) : new Error(message);
}

function readMetrics(page: string, address: string): Report {
  const samples = [...page.matchAll(/^etcd_(\w+)(?:\{(.*)\})? (\S+)$/gm)];
  const named = (name: string) => samples.filter((sample) => sample[1] === name);
  const valueOf = (name: string) => {
    const value = Number(named(name)[0]?.[3]);
    return Number.isSafeInteger(value) && value > 0 ? value : undefined;
  };
  const labelsOf = (name: string, label: string) =>
    named(name)
      .filter((sample) => Number(sample[3]) > 0)
      .flatMap(
        (sample) => new RegExp(`\\b${label}="([\\w.+-]{1,64})"`).exec(sample[2] ?? "")?.[1] ?? [],
      );

  const [id] = labelsOf("server_id", "server_id");
  if (id === undefined) throw new Error("its /metrics are not those of an etcd member");
  const self = { id, name: address, advertised: [], isLearner: valueOf("server_is_learner") === 1 };
  const peers = labelsOf("network_active_peers", "Remote")
    // A peer that has only been heard from is counted under the id 0.
    .filter((peer) => peer !== "0")
    .map((peer) => ({ id: peer, name: peer, advertised: [], isLearner: false }));
  return {
    id,
    version: labelsOf("server_version", "server_version")[0],
    hasLeader: valueOf("server_has_leader") === 1,
    leader: valueOf("server_is_leader") === 1 ? id : undefined,
    leaderChanges: valueOf("server_leader_changes_seen_total"),
    committed: valueOf("server_proposals_committed_total") ?? 0,
    applied: valueOf("server_proposals_applied_total") ?? 0,
    alarms: [],
    size: valueOf("mvcc_db_total_size_in_bytes") ?? 0,
    inUse: valueOf("mvcc_db_total_size_in_use_in_bytes"),
    quota: valueOf("server_quota_backend_bytes"),
    members: { list: [self, ...peers], isWhole: false },
  };
}

const healthReply = z.object({ health: z.string(), reason: z.string().optional() });

/** 3.5 names an alarm. 3.4 only fails, so there the alarm is the one that it passes without. */
async function alarmsOf(base: string, tls: Tls, signal: AbortSignal): Promise<string[]> {
  const ask = async (...excluded: string[]) => {
    const query = new URLSearchParams(
      excluded.map((alarm): [string, string] => ["exclude", alarm]),
    );
    // Otherwise 3.5 makes a linearizable read, which hangs on a member that lags.
    query.set("serializable", "true");
    const { body } = await get(`${base}/health?${query.toString()}`, tls, signal);
    try {
      return healthReply.parse(JSON.parse(body));
    } catch {
      throw new Refused("invalid", "its /health is not etcd's, so its alarms cannot be read");
    }
  };
  const { health, reason } = await ask();
  if (health === "true") return [];
  if (reason) return /^ALARM (\w{1,32})$/.exec(reason)?.slice(1) ?? [];
  for (const alarms of [["NOSPACE"], ["CORRUPT"], ["CORRUPT", "NOSPACE"]]) {
    if ((await ask(...alarms)).health !== "true") continue;
    // An election that ended between the two questions would pass for an alarm.
    return (await ask()).health === "true" ? [] : alarms;
  }
  return [];
}

function get(url: string, tls: Tls, signal: AbortSignal) {
  return scoped(signal, async (scope) => {
    deadline(scope, ANSWER_MS, `no answer within ${ANSWER_MS / 1000} s`);
    const options = { agent: false, signal: scope.signal };
    const request = url.startsWith("https:")
      ? https.get(url, { ...options, ...(await tlsOptions(url, tls)) })
      : http.get(url, options);
    // Once there is a response, it is the one that reports a failure.
    request.on("error", () => undefined);
    const [response] = (await once(request, "response")) as [IncomingMessage];
    let body = "";
    for await (const text of response.setEncoding("utf8") as AsyncIterable<string>) {
      body += text;
      if (body.length > MOST_BYTES) throw new Error(`the answer is over ${mebibytes(MOST_BYTES)}`);
    }
    return { status: response.statusCode ?? 0, body };
  });
}
