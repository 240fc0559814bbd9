import { setTimeout as sleep } from "node:timers/promises";
import { AlarmAction, AlarmType } from "etcd3";
import { messageOf } from "@/server/util/errors";
import type { EtcdMember } from "./etcd-member";

/** Outside every prefix that the lab watches. */
const BALLAST = "/lab-ballast/";
const CHUNK = Buffer.alloc(128 * 1024, "x");
/** Bounds a fill of an etcd that was given no small quota. */
const MOST_CHUNKS = 4096;

/** Writes until the database is `bytes` large or, without that, until etcd raises NOSPACE. */
export async function fillEtcd(member: EtcdMember, bytes = Infinity): Promise<void> {
  for (let chunk = 0; chunk < MOST_CHUNKS; chunk++) {
    if (Number((await member.client.maintenance.status()).dbSize) >= bytes) return;
    try {
      await member.put(`${BALLAST}${chunk}`, CHUNK);
    } catch (error) {
      if (messageOf(error).includes("database space exceeded")) return;
      throw error;
    }
    // The file grows only when etcd commits a batch, ten times a second.
    if (bytes !== Infinity) await sleep(25);
  }
  throw new Error("etcd is not full yet. Start it with a smaller quotaBytes");
}

/** Deletes and compacts what `fillEtcd` wrote. The file stays as large, and is mostly free pages. */
export async function dropBallast(member: EtcdMember): Promise<void> {
  await member.client.delete().prefix(BALLAST);
  await member.compact().catch((error: unknown) => {
    if (!messageOf(error).includes("has been compacted")) throw error;
  });
}

/** What an operator does about NOSPACE: delete, compact, defragment each member, and disarm. */
export async function reclaimEtcd(members: readonly EtcdMember[]): Promise<void> {
  const [first] = members;
  if (!first) return;
  await dropBallast(first);
  for (const member of members) {
    // A linearizable read waits until this member has the compaction too.
    await member.revision();
    await member.client.maintenance.defragment();
  }
  await disarmAlarms(first);
}

/** Raises an alarm as etcd's own checks do. */
export async function raiseAlarm({ client }: EtcdMember, alarm: "Nospace" | "Corrupt") {
  const { member_id: memberID } = (await client.maintenance.status()).header;
  await client.maintenance.alarm({
    action: AlarmAction.Activate,
    memberID,
    alarm: AlarmType[alarm],
  });
}

export async function disarmAlarms({ client }: EtcdMember): Promise<void> {
  for (const alarm of (await client.maintenance.alarm({ action: AlarmAction.Get })).alarms) {
    await client.maintenance.alarm({ action: AlarmAction.Deactivate, ...alarm });
  }
}
