import { alertId, type Alert } from "@/lib/alerts/alert";
import { momentPlace, subjectPlace } from "@/lib/alerts/read-alert";
import { ruleOf } from "@/lib/alerts/rules";
import { isoTime } from "@/lib/model/fields";
import type { Place } from "@/lib/model/place";
import { formatList, formatMoment, formatNumber, plural } from "@/lib/util/format";
import { groupBy } from "@/lib/util/group-by";

/** Alerts of one kind that have all begun to fire, or have all ended. */
interface AlertGroup {
  alerts: [Alert, ...Alert[]];
  /** How many of this kind fire now, of those that the receiver is told of. */
  firing: number;
  /** Where browsers reach Watchglass. */
  base: string;
}

/** It holds no text from a watched system, and never calls a removal a recovery. */
function titleOf({ alerts, firing }: AlertGroup): string {
  const [{ kind, ended }] = alerts;
  const label = ruleOf(kind).label;
  if (!ended) {
    const addresses = byAddress(alerts).length;
    if (addresses < alerts.length) {
      const upstreams = new Set(alerts.map(({ node }) => node?.upstream)).size;
      const others = firing > alerts.length ? `; ${formatNumber(firing)} alerts in all` : "";
      return `Firing: ${label} (${plural(addresses, "address", "addresses")} in ${plural(upstreams, "upstream")}${others})`;
    }
    const inAll = firing > alerts.length ? ` more, ${formatNumber(firing)} in all` : "";
    return `Firing: ${label} (${formatNumber(alerts.length)}${inAll})`;
  }
  const removed = alerts.filter((alert) => alert.ended?.how === "removed").length;
  const counts = { recovered: alerts.length - removed, removed, "still firing": firing };
  const parts = Object.entries(counts)
    .filter(([, count]) => count > 0)
    .map(([word, count]) => `${formatNumber(count)} ${word}`);
  return `Resolved: ${label} (${parts.join(", ")})`;
}

/** An address that several upstreams share is one thing, with an alert for each of them. */
function byAddress(alerts: Alert[]) {
  return [...groupBy(alerts, ({ node, subject }) => node?.address ?? subject).values()];
}

const MOST_UPSTREAMS = 10;

function nameOf(same: [Alert, ...Alert[]]): string {
  const [{ name, node }] = same;
  if (!node) return name;
  const names = same.slice(0, MOST_UPSTREAMS).map((each) => each.node?.upstream ?? each.name);
  if (same.length > names.length) names.push(`${formatNumber(same.length - names.length)} more`);
  return `${node.address} in ${formatList(names)}`;
}

function explainedBy({ explains, ended }: Alert): string | undefined {
  return explains === undefined || ended ? undefined : clip(explains);
}

/** How an alert stands, in a few words. */
function detailOf({ reason, doubt, ended }: Alert): string {
  if (ended) return `${ended.why}; was: ${clip(reason)}`;
  return doubt === undefined ? clip(reason) : `${clip(reason)}; now: ${clip(doubt)}`;
}

function linkTo(base: string, { view, ...params }: Place): string {
  const query = new URLSearchParams(params).toString();
  return `${base}/${view === "overview" ? "" : view}${query && `?${query}`}`;
}

/** One line of bounded length, whatever a watched system has said. */
function clip(text: string, most = 300): string {
  const line = text.replace(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, " ");
  return line.length > most ? `${line.slice(0, most - 1).replace(/\p{Cs}$/u, "")}…` : line;
}

/** For a receiver that may show this text alone. */
function descriptionOf(alert: Alert): string {
  const explained = explainedBy(alert);
  return explained ? `${detailOf(alert)}. It explains: ${explained}` : detailOf(alert);
}

const MOST_IN_WEBHOOK = 100;

export function toWebhook(group: AlertGroup) {
  const { alerts, firing, base } = group;
  const [first] = alerts;
  return {
    version: 1,
    status: first.ended ? "resolved" : "firing",
    kind: first.kind,
    severity: ruleOf(first.kind).severity,
    title: titleOf(group),
    summary: clip(byAddress(alerts).slice(0, MOST_IN_WEBHOOK).map(nameOf).join("; ")),
    count: alerts.length,
    firing,
    url: linkTo(base, momentPlace(first)),
    alerts: alerts.slice(0, MOST_IN_WEBHOOK).map((alert) => ({
      id: alertId(alert),
      subject: alert.subject,
      name: clip(alert.name),
      detail: descriptionOf(alert),
      problem: alert.problem,
      explains: explainedBy(alert),
      startsAt: alert.since,
      endsAt: alert.ended?.at,
      resolution: alert.ended?.how,
      url: linkTo(base, momentPlace(alert)),
      subjectUrl: linkTo(base, subjectPlace(alert)),
    })),
    omitted: Math.max(alerts.length - MOST_IN_WEBHOOK, 0),
  };
}

const MOST_IN_SLACK = 10;

/** Slack shows the blocks, in which `verbatim` stops it finding links. Its imitators show `text`. */
export function toSlack(group: AlertGroup) {
  const { alerts, base } = group;
  const things = byAddress(alerts);
  const omitted = things.length - MOST_IN_SLACK;
  const lines = [
    `*${titleOf(group)}*`,
    ...things.slice(0, MOST_IN_SLACK).flatMap((same) => {
      const [alert] = same;
      const moment = formatMoment(Date.parse(alert.ended?.at ?? alert.since), "utc");
      const when = link(linkTo(base, momentPlace(alert)), moment);
      const line = `${quote(clip(nameOf(same), 200))} ${quote(clip(detailOf(alert)))} ${when}`;
      const explained = explainedBy(alert);
      return explained ? [line, `It explains: ${quote(explained)}`] : line;
    }),
    ...(omitted > 0 ? [link(`${base}/alerts`, `and ${formatNumber(omitted)} more`)] : []),
  ];
  return {
    text: lines.join("\n"),
    blocks: lines.map((text) => ({
      type: "section",
      text: { type: "mrkdwn", text, verbatim: true },
    })),
    unfurl_links: false,
    unfurl_media: false,
  };
}

function escape(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function link(url: string, label: string): string {
  return `<${escape(url)}|${label}>`;
}

/** A code span that the text cannot leave. A zero-width space breaks up mentions and addresses. */
function quote(text: string): string {
  return `\`${escape(text)
    .replaceAll("`", "'")
    .replace(/@|:(?=\/\/)/g, "$&\u200b")}\``;
}

/** Alertmanager forgets its alerts when it restarts. */
export const RESEND_MS = 60_000;
/** Long, because Alertmanager calls an alert resolved when this runs out, whether it is or not. */
const LEASE_MS = 24 * 3_600_000;
const HEARTBEATS_MISSED = 4;
const BATCH = 500;

interface Context {
  base: string;
  now: number;
  labels: Record<string, string>;
}

/** Bodies for `POST /api/v2/alerts`. Labels are an alert's identity, so none of them can change. */
export function toAlertmanager(alerts: readonly Alert[], { base, now, labels }: Context) {
  const all = alerts.map((alert) => {
    const { kind, subject, since, ended } = alert;
    const name = kind.replace(/(?:^|_)(.)/g, (_, first: string) => first.toUpperCase());
    return {
      labels: {
        severity: ruleOf(kind).severity,
        ...labels,
        alertname: `Watchglass${name}`,
        kind,
        subject,
      },
      annotations: {
        summary: `${ruleOf(kind).label}: ${clip(alert.name)}`,
        description: descriptionOf(alert),
        subject_url: linkTo(base, subjectPlace(alert)),
        resolution: ended?.how,
      },
      startsAt: since,
      endsAt: ended?.at ?? isoTime(now + LEASE_MS),
      generatorURL: linkTo(base, momentPlace(alert)),
    };
  });
  return Array.from({ length: Math.ceil(all.length / BATCH) }, (_, index) =>
    all.slice(index * BATCH, (index + 1) * BATCH),
  );
}

export function toHeartbeat(intervalMs: number, { base, now, labels }: Context) {
  return [
    {
      labels: { ...labels, alertname: "WatchglassHeartbeat", kind: "heartbeat", severity: "none" },
      annotations: { summary: "Fires for as long as Watchglass runs. Page on its absence." },
      startsAt: isoTime(now),
      endsAt: isoTime(now + HEARTBEATS_MISSED * intervalMs),
      generatorURL: `${base}/alerts`,
    },
  ];
}
