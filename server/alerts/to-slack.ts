import { momentPlace } from "@/lib/alerts/read-alert";
import { formatMoment, formatNumber } from "@/lib/util/format";
import { clip, detailOf, linkTo, titleOf, type Notice } from "./notice";

const MOST_LISTED = 10;

/** Slack shows the blocks, in which `verbatim` stops it finding links. Its imitators show `text`. */
export function toSlack(notice: Notice) {
  const { alerts, base } = notice;
  const omitted = alerts.length - MOST_LISTED;
  const lines = [
    `*${titleOf(notice)}*`,
    ...alerts.slice(0, MOST_LISTED).map((alert) => {
      const moment = formatMoment(Date.parse(alert.ended?.at ?? alert.since), "utc");
      const when = link(linkTo(base, momentPlace(alert)), moment);
      return `${quote(clip(alert.name, 100))} ${quote(clip(detailOf(alert)))} ${when}`;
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
