import type { State, TableName } from "../core/state";

export const cardViews = ["overview", "upstreams", "watches", "clusters", "timeline"] as const;
export type CardView = (typeof cardViews)[number];

/** What a kind needs to know of an embedded card. */
export interface CardScope {
  is(views: readonly CardView[]): boolean;
  /** Whether the card is one of these views, and its words all occur in these names. */
  picks(views: readonly CardView[], ...names: (string | undefined)[]): boolean;
  /** Whether a row is on the card, which also takes the card's labels. */
  shows(table: TableName, key: string | undefined): boolean;
  state: State;
}

export const SEE_FULL_VIEW = "the full view has the details";

const CAUSES: [RegExp, string][] = [
  [/ECONNREFUSED|connection refused/i, "connection refused"],
  [/ECONNRESET|connection reset/i, "connection reset"],
  [/ENOTFOUND|EAI_AGAIN|\bDNS\b/, "the name does not resolve"],
  [/ETIMEDOUT|timed out|no (answer|connection) within/i, "timed out"],
  [/ENOSPC|disk is full/i, "the disk is full"],
  [/\bforbidden\b|permission denied/i, "permission denied"],
  [/\bunauthorized\b|\bunauthenticated\b/i, "the credentials were refused"],
];

/** An error may name files, hosts or other clusters, so a card gets only words of our own. */
export function gistOf(error: string): string {
  return CAUSES.find(([pattern]) => pattern.test(error))?.[1] ?? SEE_FULL_VIEW;
}

export function redactError(error: string | undefined): string | undefined {
  return error === undefined ? undefined : gistOf(error);
}
