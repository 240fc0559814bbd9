import { z } from "zod";
import { count, event, time } from "@/lib/model/fields";

const DAY_MS = 24 * 3_600_000;
export const WARN_DAYS = 14;
export const PAGE_DAYS = 3;

/** `client` is one of Watchglass's own, and `ssl` the public half of an APISIX SSL object. */
const role = z.enum(["apiServer", "etcd", "client", "node", "ssl"]);
export type CertificateRole = z.infer<typeof role>;

const seen = z.strictObject({
  id: z.string(),
  role,
  /** The cluster or the etcd source that it was met at. An upstream node's has neither. */
  cluster: z.string().optional(),
  source: z.string().optional(),
  /** The first few addresses, files or keys that have it, and how many do. */
  holders: z.array(z.string()),
  holderCount: count,
  commonName: z.string().optional(),
  /** Absent when the certificate is not there to be read, as when an SSL object refers to a secret. */
  endsAt: time.optional(),
});
export type SeenCertificate = z.infer<typeof seen>;

const urgency = z.enum(["none", "warn", "page", "expired"]);
export type Urgency = z.infer<typeof urgency>;

export const certificateRow = seen.extend({ urgency, since: time });
export type Certificate = z.infer<typeof certificateRow>;

export const certificateEvents = [
  /** Sent again when its holders change. */
  event("certificate.seen", seen.shape),
  /** `was` names one that was near its end. */
  event("certificate.removed", { id: z.string(), was: z.string().optional() }),
] as const;

export function urgencyAt({ endsAt }: SeenCertificate, at: string): Urgency {
  const days = endsAt === undefined ? Infinity : (Date.parse(endsAt) - Date.parse(at)) / DAY_MS;
  if (days <= 0) return "expired";
  return days <= PAGE_DAYS ? "page" : days <= WARN_DAYS ? "warn" : "none";
}

export function certificateName({
  role,
  cluster,
  source,
  holders,
  holderCount,
}: SeenCertificate): string {
  const owner = cluster ?? source ?? "";
  const [holder = ""] = holders;
  switch (role) {
    case "apiServer":
      return `the API server certificate of ${owner}`;
    case "etcd":
      return `the certificate of etcd ${owner}`;
    case "client":
      return `our client certificate for ${owner}`;
    case "node":
      return `the certificate of ${holderCount > 1 ? `${holderCount} upstream nodes` : holder}`;
    case "ssl":
      return `the gateway certificate in ${owner}/${holder}`;
  }
}
