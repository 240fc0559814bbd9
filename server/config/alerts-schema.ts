import { z } from "zod";
import { alertKind, alertKinds, receiverTypes } from "@/lib/alerts/alert";
import { HEARTBEAT, type AlertsConfig } from "./config";
import { isRecord, valueAt } from "./data-path";
import { duration } from "./duration";
import { acrossKeys, matching, oneOrMore, optional, text, unique, type Complain } from "./fields";

const ALERTS_PATH = "/api/v2/alerts";

const url = text.transform((given, context) => {
  const parsed = URL.parse(given.trim());
  if (parsed && /^https?:$/.test(parsed.protocol)) return parsed.href;
  context.addIssue("must be an http:// or https:// URL");
  return z.NEVER;
});

/** A fault names no key: in `{ Authorization: ab,cd }`, YAML takes half a secret for one. */
function textMap(isKey: (key: string) => boolean, valuePattern: RegExp, rule: string) {
  return z
    .unknown()
    .meta({ type: "object", additionalProperties: { type: ["string", "number"] } })
    .transform((map, context): Record<string, string> => {
      const pairs = Object.entries(isRecord(map) ? map : {}).map(
        ([key, value]) => [key, text.safeParse(value).data?.trim() ?? ""] as const,
      );
      const isValid = pairs.every(([key, value]) => isKey(key) && valuePattern.test(value));
      if (!isRecord(map) || !isValid) context.addIssue(rule);
      return Object.fromEntries(pairs);
    });
}

const headers = textMap(
  (name) => /^(?!(content-length|transfer-encoding)$)[\w-]+$/i.test(name),
  /^[ -~]+$/,
  "must map header names, other than Content-Length and Transfer-Encoding, to one line of ASCII text each. Quote a value that holds a comma",
);

const labels = textMap(
  (name) => /^(?!(alertname|kind|subject)$|__)[a-zA-Z_]\w*$/.test(name),
  /^\P{Cc}+$/u,
  "must map label names, other than alertname, kind and subject, to one line of text each",
);

const receiver = z
  .strictObject({
    name: matching(/^[\w.-]{1,64}$/, "must be up to 64 letters, digits and - _ .").refine(
      (name) => name !== HEARTBEAT,
      "is taken by alerts.heartbeat",
    ),
    type: z.enum(receiverTypes, "must be webhook, slack or alertmanager"),
    url,
    headers: headers.optional(),
    labels: labels.optional(),
    kinds: oneOrMore(alertKind, ",").optional(),
  })
  .check(acrossKeys(labelsAreAlertmanagers))
  .transform(({ headers = {}, labels = {}, kinds = [...alertKinds], ...rest }) => ({
    ...rest,
    url: rest.type === "alertmanager" ? alertsEndpoint(rest.url) : rest.url,
    headers,
    labels,
    kinds,
  }));

export const alertsSchema: z.ZodType<AlertsConfig> = z
  .strictObject({
    fireAfter: duration(0).prefault("30s"),
    resolveAfter: duration(0).prefault("30s"),
    groupWait: duration(0, "1h").prefault("10s"),
    receivers: z.array(receiver).check(unique("name")).default([]),
    heartbeat: z
      .strictObject({ interval: duration(1000).prefault("1m"), url: optional(url) })
      .optional(),
  })
  .check(acrossKeys(heartbeatIsHeard));

function alertsEndpoint(base: string): string {
  const endpoint = new URL(base);
  const path = endpoint.pathname.replace(/\/$/, "");
  endpoint.pathname = path.endsWith(ALERTS_PATH) ? path : path + ALERTS_PATH;
  return endpoint.href;
}

function labelsAreAlertmanagers({ type, labels }: Record<string, unknown>, complain: Complain) {
  if (labels !== undefined && type !== "alertmanager") {
    complain(["labels"], "does nothing unless type is alertmanager");
  }
}

function heartbeatIsHeard({ heartbeat, receivers }: Record<string, unknown>, complain: Complain) {
  const types = Array.isArray(receivers) ? receivers.map((each) => valueAt(each, ["type"])) : [];
  if (isRecord(heartbeat) && !heartbeat.url && !types.includes("alertmanager")) {
    complain(["heartbeat"], "goes nowhere: give it a url, or add a receiver of type alertmanager");
  }
}
