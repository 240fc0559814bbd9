import { z } from "zod";
import { alertKind, alertKinds, receiverTypes } from "@/lib/alerts/alert";
import { HEARTBEAT, type AlertsConfig } from "./config";
import { isRecord, valueAt } from "./data-path";
import { labelsField } from "./owner-schema";
import { duration } from "./duration";
import {
  acrossKeys,
  matching,
  oneOrMore,
  optional,
  textMap,
  unique,
  webUrl,
  type Complain,
} from "./fields";

const PAGERDUTY_URL = "https://events.pagerduty.com/v2/enqueue";
const ALERTS_PATH = "/api/v2/alerts";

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
    type: z.enum(receiverTypes, `must be one of ${receiverTypes.join(", ")}`),
    url: webUrl.optional(),
    routingKey: matching(/^\w{32}$/, "must be an integration key of 32 characters").optional(),
    match: labelsField.optional(),
    minSeverity: z.enum(["warning", "critical"], "must be warning or critical").optional(),
    headers: headers.optional(),
    labels: labels.optional(),
    kinds: oneOrMore(alertKind, ",").optional(),
  })
  .check(acrossKeys(keysFitType))
  .transform(
    ({ url = PAGERDUTY_URL, headers = {}, labels = {}, kinds = [...alertKinds], ...rest }) => ({
      ...rest,
      url: rest.type === "alertmanager" ? alertsEndpoint(url) : url,
      headers,
      labels,
      kinds,
    }),
  );

export const alertsSchema: z.ZodType<AlertsConfig> = z
  .strictObject({
    fireAfter: duration(0).prefault("30s"),
    resolveAfter: duration(0).prefault("30s"),
    groupWait: duration(0, "1h").prefault("10s"),
    receivers: z.array(receiver).check(unique("name")).default([]),
    heartbeat: z
      .strictObject({ interval: duration(1000).prefault("1m"), url: optional(webUrl) })
      .optional(),
  })
  .check(acrossKeys(heartbeatIsHeard));

function alertsEndpoint(base: string): string {
  const endpoint = new URL(base);
  const path = endpoint.pathname.replace(/\/$/, "");
  endpoint.pathname = path.endsWith(ALERTS_PATH) ? path : path + ALERTS_PATH;
  return endpoint.href;
}

function keysFitType(
  { type, url, labels, routingKey }: Record<string, unknown>,
  complain: Complain,
) {
  if (type === "pagerduty") {
    if (routingKey === undefined) complain(["routingKey"], "is required");
  } else {
    if (url === undefined) complain(["url"], "is required");
    if (routingKey !== undefined) complain(["routingKey"], "does nothing unless type is pagerduty");
  }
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
