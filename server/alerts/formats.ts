import { createHash } from "node:crypto";
import { alertId, type Alert } from "@/lib/alerts/alert";
import { momentPlace, subjectPlace } from "@/lib/alerts/read-alert";
import { ruleOf } from "@/lib/alerts/rules";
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

export function linkTo(base: string, { view, ...params }: Place): string {
  const query = new URLSearchParams(params).toString();
  return `${base}/${view === "overview" ? "" : view}${query && `?${query}`}`;
}

/** One line of bounded length, whatever a watched system has said. */
export function clip(text: string, most = 300): string {
  const line = text.replace(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, " ");
  return line.length > most ? `${line.slice(0, most - 1).replace(/\p{Cs}$/u, "")}…` : line;
}

/** For a receiver that may show this text alone. */
export function descriptionOf(alert: Alert): string {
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
      labels: alert.labels ?? {},
      runbook: alert.runbook,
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
      const runbook =
        alert.runbook === undefined
          ? ""
          : ` ${link(alert.runbook.replaceAll("|", "%7C"), "Runbook")}`;
      const when = link(linkTo(base, momentPlace(alert)), moment) + runbook;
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

const MOST_IN_TEAMS = 10;

/** An Adaptive Card for a workflow's webhook. Teams reads no Markdown in a `TextRun`. */
export function toTeams(group: AlertGroup) {
  const { alerts, base } = group;
  const things = byAddress(alerts);
  const [{ ended }] = alerts;
  const omitted = things.length - MOST_IN_TEAMS;
  // With several, a button could only be one team's.
  const runbooks = [...new Set(alerts.flatMap(({ runbook }) => runbook ?? []))];
  const runbookOf = ({ runbook }: Alert) =>
    runbook === undefined || runbooks.length === 1
      ? []
      : [run(" Runbook", { color: "Accent", selectAction: open("Runbook", runbook) })];
  return teamsCard(
    [
      [run(titleOf(group), { weight: "Bolder", color: ended ? "Default" : "Attention" })],
      ...things.slice(0, MOST_IN_TEAMS).map((same) => [
        run(`${clip(nameOf(same), 200)}: `, { weight: "Bolder" }),
        // Teams refuses a message of over 28 KB.
        run(clip(descriptionOf(same[0]), 400)),
        ...runbookOf(same[0]),
      ]),
      ...(omitted > 0 ? [[run(`and ${formatNumber(omitted)} more`)]] : []),
    ],
    [
      open("See the moment", linkTo(base, momentPlace(alerts[0]))),
      ...(runbooks.length === 1 ? runbooks.map((url) => open("Runbook", url)) : []),
    ],
  );
}

export function toTeamsNote(text: string, url: string) {
  return teamsCard([[run(text)]], [open("Open Watchglass", url)]);
}

const run = (text: string, style = {}) => ({ type: "TextRun", text, ...style });
const open = (title: string, url: string) => ({ type: "Action.OpenUrl", title, url });

function teamsCard(lines: object[][], actions: object[]) {
  const content = {
    $schema: "http://adaptivecards.io/schemas/adaptive-card.json",
    type: "AdaptiveCard",
    version: "1.2",
    body: lines.map((inlines) => ({ type: "RichTextBlock", inlines })),
    actions,
  };
  const contentType = "application/vnd.microsoft.card.adaptive";
  return { type: "message", attachments: [{ contentType, contentUrl: null, content }] };
}

/** One PagerDuty alert stands for an address, however many upstreams share it. */
export function dedupKey({ kind, subject, node }: Alert): string {
  const key = `watchglass:${kind}:${node?.address ?? subject}`;
  return Buffer.byteLength(key) > 255 ? createHash("sha256").update(key).digest("hex") : key;
}

/** An event of the Events API v2, for alerts that have the same `dedupKey`. */
export function toPagerDuty({ alerts, base }: Omit<AlertGroup, "firing">, routingKey = "") {
  const [alert] = alerts;
  const { kind, since, labels = {}, runbook, ended } = alert;
  const about = { routing_key: routingKey, dedup_key: dedupKey(alert) };
  if (ended) return { ...about, event_action: "resolve" };
  const { label, severity } = ruleOf(kind);
  return {
    ...about,
    event_action: "trigger",
    payload: {
      summary: `${label}: ${clip(nameOf(alerts))}: ${clip(alert.reason)}`,
      source: clip(labels.cluster ?? labels.source ?? "watchglass", 255),
      severity,
      timestamp: since,
      component: clip(alert.name, 255),
      class: kind,
      custom_details: { detail: descriptionOf(alert), labels },
    },
    client: "Watchglass",
    client_url: linkTo(base, momentPlace(alert)),
    links: runbook === undefined ? [] : [{ href: runbook, text: "Runbook" }],
  };
}
