import fc from "fast-check";
import { expect, test } from "vitest";
import { GoalError, parseGoals } from "./parse-goals";

const fields = (...names) => names.map((name) => ({ kind: "field", name }));
const phase = { kind: "jsonpath", steps: fields("status", "phase"), value: "Running" };

test.each([
  ["DELETE", { kind: "delete" }],
  ["condition=Ready", { kind: "condition", type: "Ready", status: "True" }],
  ["condition=example.com/Synced=false", { type: "example.com/Synced", status: "false" }],
  ["jsonpath={.status.phase}=Running", { ...phase, path: "{.status.phase}" }],
  ["jsonpath='{.status.phase}'='Running'", { ...phase, path: "{.status.phase}" }],
  ['jsonpath="{.status.phase}"="Running"', phase],
  ["jsonpath={status.phase}=Running", phase],
  ["jsonpath={$.status.phase}=Running", phase],
  ["jsonpath=.status.phase=Running", phase],
  ["jsonpath=status.phase=Running", phase],
  ["jsonpath={.data.key}=YQ==", { value: "YQ==" }],
  [String.raw`jsonpath={.labels.app\.io/name}`, { steps: fields("labels", "app.io/name") }],
  [String.raw`jsonpath={.labels['app\.io/name']}`, { steps: fields("labels", "app.io/name") }],
  ["jsonpath={.a[-1]}", { steps: [...fields("a"), { kind: "index", index: -1 }] }],
  [
    `jsonpath={.a[?(@.b.c == 'x=}]')].d}=1`,
    {
      steps: [{}, { kind: "filter", left: fields("b", "c"), test: { right: "x=}]" } }, {}],
      value: "1",
    },
  ],
  ["jsonpath={.a[?(@.port==80)]}", { steps: [{}, { test: { right: 80 } }] }],
  ["jsonpath={.a[?(@.ready==true)]}", { steps: [{}, { test: { right: true } }] }],
])("%s is read", (text, goal) => {
  expect(parseGoals([text])).toMatchObject([goal]);
});

test.each([
  "{.items[0:2:0]}",
  "{.items[a]}",
  "{....name}",
  "{.a[?(@.b=~/x/)]}",
  "{.a[?(@.b==1 && @.c==2)]}",
  "{.a[(@.length-1)]}",
  "{.a[?(process.exit())]}",
  "{range .items}{.a}{end}",
  "{.a}{.b}",
  "{.a}==x",
  "{.a",
  "{}",
  "",
])("the path %j is refused in words that say what a path may have", (path) => {
  expect(() => parseGoals([`jsonpath=${path}`])).toThrow(
    /it may have fields .* indexes .* filters/,
  );
});

test.each([
  [["Ready"], "is not one of condition=TYPE"],
  [["condition="], "is not one of condition=TYPE"],
  [["condition=Ready="], "is not one of condition=TYPE"],
  [["jsonpath={.a}="], "needs a value"],
  [["condition=a\nb"], "one line"],
  [["delete", "condition=Ready"], "delete must come last"],
])("%j is refused", (texts, words) => {
  expect(() => parseGoals(texts)).toThrow(words);
});

test("create comes first, and the others keep their order", () => {
  const kinds = parseGoals(["condition=Ready", "delete", "create"]).map(({ kind }) => kind);
  expect(kinds).toEqual(["create", "condition", "delete"]);
});

test("any text is either a path with steps or a GoalError", () => {
  const text = fc.string({ unit: fc.constantFrom(..."{}[]().?@=\\'\"ab1-$ ") });
  fc.assert(
    fc.property(text, (path) => {
      let goals;
      try {
        goals = parseGoals([`jsonpath=${path}`]);
      } catch (error) {
        return error instanceof GoalError;
      }
      return goals[0].steps.length > 0;
    }),
    { seed: 1, numRuns: 2000 },
  );
});
