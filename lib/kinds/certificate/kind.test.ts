import { expect, test } from "vitest";
import { ruleOf } from "@/lib/alerts/rules";
import { failingIn } from "@/lib/alerts/tracker";
import { healthOf } from "@/lib/core/health";
import { isoTime } from "@/lib/model/fields";
import { second, Story } from "@/test/story";

const DAY = 86_400;
const seen = {
  type: "certificate.seen",
  id: "prod/apiServer/1",
  role: "apiServer",
  cluster: "prod",
  holders: ["a:6443"],
  holderCount: 1,
};

test.each([
  [5, [], false],
  [6, [{ tone: "warn", title: "The API server certificate of prod ends within 14 days" }], false],
  [17, [{ tone: "bad", title: "The API server certificate of prod ends within 3 days" }], true],
  [20, [{ tone: "bad", title: "The API server certificate of prod has expired" }], true],
])(
  "a certificate of 20 days is, after %i, the problems %j; it pages: %s",
  (days, problems, pages) => {
    const story = new Story()
      .cluster("prod", "ready", "True")
      .add({ ...seen, endsAt: isoTime(second(20 * DAY)) });
    const state = story.stateAt(days * DAY);
    expect(healthOf(state).problems).toMatchObject(problems);
    expect(failingIn(state, second(days * DAY)).size > 0).toBe(pages);
  },
);

test.each([
  ["unreachable", "False", "unsure"],
  ["ready", "True", "removed"],
])(
  "long after a start, the alert of an unseen certificate whose cluster is %s ends only if that answers",
  (observed, ready, is) => {
    const { state } = new Story().at(600).cluster("prod", observed, ready);
    expect(ruleOf("certificate_expiring").ending(seen.id, state).is).toBe(is);
  },
);
