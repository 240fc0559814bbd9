import { expect, test } from "vitest";
import { z } from "zod";
import { ask } from "@/test/ask";
import { serveForTest } from "@/test/serve-for-test";
import { startReceiver } from "@/test/start-receiver";
import { stopAfterTest } from "@/test/stop-after-test";
import { startBackend } from "@/lab/backend";
import { toPagerDuty, toTeams } from "./formats";

// What PagerDuty's OpenAPI document for the Events API v2 allows, with the lengths from its guide.
const event = { routing_key: z.string().length(32), dedup_key: z.string().max(255) };
const pagerDutyEvent = z.union([
  z.strictObject({ ...event, event_action: z.literal("resolve") }),
  z.strictObject({
    ...event,
    event_action: z.literal("trigger"),
    payload: z.strictObject({
      summary: z.string().min(1).max(1024),
      severity: z.enum(["critical", "error", "warning", "info"]),
      source: z.string().min(1),
      timestamp: z.iso.datetime().optional(),
      component: z.string().optional(),
      class: z.string().optional(),
      custom_details: z.looseObject({}).optional(),
    }),
    client: z.string().optional(),
    client_url: z.url().optional(),
    links: z.array(z.strictObject({ href: z.url(), text: z.string().optional() })).optional(),
  }),
]);

// What the schema of Adaptive Cards 1.2 allows of the elements that we use, in a workflow's envelope.
const openUrl = z.strictObject({
  type: z.literal("Action.OpenUrl"),
  title: z.string(),
  url: z.url(),
});
const textRun = z.strictObject({
  type: z.literal("TextRun"),
  text: z.string(),
  weight: z.enum(["Default", "Lighter", "Bolder"]).optional(),
  color: z.enum(["Default", "Dark", "Light", "Accent", "Good", "Warning", "Attention"]).optional(),
  selectAction: openUrl.optional(),
});
const card = z.strictObject({
  $schema: z.url(),
  type: z.literal("AdaptiveCard"),
  version: z.literal("1.2"),
  body: z.array(z.strictObject({ type: z.literal("RichTextBlock"), inlines: z.array(textRun) })),
  actions: z.array(openUrl),
});
const contentType = z.literal("application/vnd.microsoft.card.adaptive");
const teamsMessage = z.strictObject({
  type: z.literal("message"),
  attachments: z.tuple([z.strictObject({ contentType, contentUrl: z.null(), content: card })]),
});
const TEAMS_LIMIT = 28_000;

test("the longest names and reasons stay within PagerDuty's and Teams's limits", () => {
  const long = "界".repeat(5000);
  const alerts = Array.from({ length: 300 }, (_, index) => ({
    kind: "upstream_down",
    subject: long + index,
    ...{ name: long, reason: long, doubt: long, explains: long },
    labels: { cluster: long },
    runbook: `https://wiki.test/${index}`,
    since: "2026-01-01T00:00:00.000Z",
  }));
  const group = { alerts, firing: 300, base: "https://ops.test" };
  pagerDutyEvent.parse(toPagerDuty(group, "k".repeat(32)));
  const message = teamsMessage.parse(toTeams(group));
  expect(Buffer.byteLength(JSON.stringify(message))).toBeLessThan(TEAMS_LIMIT);
  expect(JSON.stringify(message)).toContain("https://wiki.test/9");
});

test("PagerDuty and Teams get a failure, its end and a test in their own forms", async () => {
  const [pd, teams, chat] = await Promise.all([1, 2, 3].map(() => stopAfterTest(startReceiver())));
  const backend = await stopAfterTest(startBackend({ status: 500 }));
  const pace = {
    healthy: { interval: 0.2, successes: 1 },
    unhealthy: { interval: 0.2, http_failures: 1 },
  };
  const runbook = "https://wiki.test/pay";
  const kinds = ["upstream_down"];
  const server = await serveForTest({
    upstreams: [
      {
        id: "pay",
        nodes: { [backend.address]: 1 },
        checks: { active: { timeout: 10, ...pace } },
        labels: { team: "pay" },
        runbook,
      },
    ],
    alerts: {
      ...{ fireAfter: 0, resolveAfter: 0, groupWait: 0 },
      receivers: [
        { name: "pd", type: "pagerduty", url: pd.url, routingKey: "k".repeat(32), kinds },
        { name: "teams", type: "teams", url: teams.url, kinds },
        { name: "chat", type: "slack", url: chat.url, match: { team: "shop" } },
      ],
    },
  });
  const counts = () => [pd.bodies.length, teams.bodies.length];
  await expect.poll(counts).toEqual([1, 1]);
  backend.status = 200;
  await expect.poll(counts).toEqual([2, 2]);

  const tested = (name) => ask(server, `POST /api/v1/receivers/${name}/test`);
  for (const name of ["pd", "teams"])
    expect((await tested(name)).body).toEqual({ delivered: true });
  chat.answer = { status: 410, body: "channel_is_archived" };
  expect((await tested("chat")).body).toEqual({
    delivered: false,
    error: "it answered HTTP 410: channel_is_archived",
  });
  expect((await tested("nobody")).status).toBe(404);

  const events = pd.bodies.map((body) => pagerDutyEvent.parse(body));
  expect(events.map(({ event_action, dedup_key }) => `${event_action} ${dedup_key}`)).toEqual([
    "trigger watchglass:upstream_down:static/pay",
    "resolve watchglass:upstream_down:static/pay",
    "trigger watchglass:test:pd",
    "resolve watchglass:test:pd",
  ]);
  expect(events[0]).toMatchObject({
    links: [{ href: runbook }],
    payload: { custom_details: { labels: { team: "pay" } } },
  });
  const cards = teams.bodies.map((body) => teamsMessage.parse(body).attachments[0].content);
  expect(cards.map(({ body }) => body[0].inlines[0].text.split(":")[0])).toEqual([
    "Firing",
    "Resolved",
    "Test",
  ]);
  expect(cards[0].actions[1].url).toBe(runbook);
  expect(chat.requests).toHaveLength(1);
});
