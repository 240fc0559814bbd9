import { X509Certificate } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { State } from "@/lib/core/state";
import {
  certificateName,
  type CertificateRole,
  type SeenCertificate,
} from "@/lib/kinds/certificate/certificate";
import { isoTime } from "@/lib/model/fields";
import { groupBy } from "@/lib/util/group-by";
import type { ShownCertificate } from "@/server/probing/protocol";
import { HANDSHAKES_TO_SETTLE } from "@/server/probing/tls-session";
import type { Reporter } from "@/server/recorder/reporter";

const MOST_HOLDERS = 3;
const MOST_NAME = 100;
/** Nodes and SSL objects may be thousands, so theirs are recorded only this near their end. */
const NOTABLE_MS = 30 * 24 * 3_600_000;
/**
 * Behind a balancer, one address shows the certificates of several servers in turn. One is taken for
 * replaced when it has been missing from so many handshakes in a row.
 */
const ABSENCES: Record<CertificateRole, number> = {
  apiServer: 20,
  node: HANDSHAKES_TO_SETTLE,
  etcd: 1,
  client: 1,
  ssl: 1,
};

/** Where a certificate was met. */
export interface Holder extends Pick<SeenCertificate, "role" | "cluster" | "source"> {
  /** An address, a file or a key. */
  name: string;
  /** What tells it from another of that name. */
  key?: string;
  /** False once it has left the config. */
  isWanted(state: State): boolean;
}

/** All that is kept of a certificate. */
type Facts = Pick<SeenCertificate, "commonName" | "endsAt"> & { absences: number };

/** Gathers the certificates that the sources meet, and keeps the state's rows equal to them. */
export class Certificates {
  private readonly held = new Map<string, { holder: Holder; byFingerprint: Map<string, Facts> }>();

  /** What a holder has now. An `undefined` is a certificate that cannot be read. */
  see(holder: Holder, shown: readonly (ShownCertificate | undefined)[]): void {
    const { role, cluster, source, name, key = name } = holder;
    const id = [role, cluster, source, key].join("\n");
    const byFingerprint = this.held.get(id)?.byFingerprint ?? new Map<string, Facts>();
    for (const facts of byFingerprint.values()) facts.absences += 1;
    for (const certificate of shown) {
      const fingerprint =
        certificate?.fingerprint256.replaceAll(":", "").slice(0, 12).toLowerCase() ?? name;
      const facts = byFingerprint.get(fingerprint) ?? factsOf(certificate);
      byFingerprint.set(fingerprint, { ...facts, absences: 0 });
    }
    for (const [fingerprint, { absences }] of byFingerprint) {
      if (absences >= ABSENCES[role]) byFingerprint.delete(fingerprint);
    }
    if (byFingerprint.size > 0) this.held.set(id, { holder, byFingerprint });
    else this.held.delete(id);
  }

  /** Emits what it takes for the state to hold what is in use. */
  report(state: State, reporter: Reporter): void {
    const wanted = new Map(this.inUse(state).map((seen) => [seen.id, seen]));
    for (const seen of wanted.values()) {
      const { holders, holderCount } = state.certificates.get(seen.id) ?? {};
      if (holderCount === seen.holderCount && isDeepStrictEqual(holders, seen.holders)) continue;
      reporter.emit({ type: "certificate.seen", ...seen });
    }
    for (const row of state.certificates.values()) {
      if (wanted.has(row.id)) continue;
      const was = row.urgency === "none" ? undefined : certificateName(row);
      reporter.emit({ type: "certificate.removed", id: row.id, was });
    }
  }

  private inUse(state: State): SeenCertificate[] {
    const notableUntil = isoTime(Date.parse(state.at) + NOTABLE_MS);
    const uses = [];
    for (const [key, { holder, byFingerprint }] of this.held) {
      if (!holder.isWanted(state)) {
        this.held.delete(key);
        continue;
      }
      const { role, cluster, source, name } = holder;
      for (const [fingerprint, { commonName, endsAt }] of byFingerprint) {
        if ((role === "node" || role === "ssl") && (endsAt ?? "") > notableUntil) continue;
        const id = [cluster ?? source ?? "upstreams", role, fingerprint].join("/");
        uses.push({ id, role, cluster, source, commonName, endsAt, name });
      }
    }
    return [...groupBy(uses, ({ id }) => id).values()].map((same) => {
      const { name, ...seen } = same[0];
      const names = [...new Set(same.map((use) => use.name))].sort();
      return { ...seen, holders: names.slice(0, MOST_HOLDERS), holderCount: names.length };
    });
  }
}

function factsOf(certificate: ShownCertificate | undefined): Omit<Facts, "absences"> {
  const endsAt = Date.parse(certificate?.validTo ?? "");
  // A certificate may have no subject, whatever its type says.
  const commonName = /^CN=(.*)$/m.exec(certificate?.subject ?? "")?.[1]?.slice(0, MOST_NAME);
  return { commonName, endsAt: Number.isNaN(endsAt) ? undefined : isoTime(endsAt) };
}

/** The first certificate of some PEM text, which in a chain is the holder's own. */
export function parseCertificate(pem: string | Buffer): X509Certificate | undefined {
  try {
    return new X509Certificate(pem);
  } catch {
    return undefined;
  }
}
