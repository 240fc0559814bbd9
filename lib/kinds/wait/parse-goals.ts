import { JSON_PATH_SUBSET, readSteps, type Step } from "./json-path";

/** What one `--for` asks. Without a `value`, a path only has to lead somewhere. */
export type Goal =
  | { kind: "create" }
  | { kind: "delete" }
  | { kind: "rollout" }
  | { kind: "condition"; type: string; status: string }
  | { kind: "jsonpath"; path: string; steps: Step[]; value?: string };

/** A `--for` that no wait can take. */
export class GoalError extends Error {}

const FORMS = "condition=TYPE[=STATUS], jsonpath={PATH}[=VALUE], rollout, create or delete";

/** As in kubectl, goals are met one after another, and `create` comes first wherever it stands. */
export function parseGoals(texts: readonly string[]): Goal[] {
  const parsed = texts.map(parseGoal);
  const goals = parsed.filter(({ kind }) => kind !== "create");
  if (goals.slice(0, -1).some(({ kind }) => kind === "delete")) {
    throw new GoalError("delete must come last, since nothing can be met after it");
  }
  return goals.length < parsed.length ? [{ kind: "create" }, ...goals] : goals;
}

function parseGoal(text: string): Goal {
  if (/\p{Cc}/u.test(text)) throw new GoalError("a goal must be one line of text");
  const word = text.toLowerCase();
  if (word === "create" || word === "delete" || word === "rollout") return { kind: word };
  if (text.startsWith("jsonpath=")) return parseJsonPath(text.slice("jsonpath=".length));

  const [, type, status = "True"] = /^condition=([^=]+)(?:=([^=]+))?$/.exec(text) ?? [];
  if (type === undefined) throw new GoalError(`"${text}" is not one of ${FORMS}`);
  return { kind: "condition", type: unquoted(type), status: unquoted(status) };
}

/** kubectl's examples quote the path for a shell, and those quotes stay where there is no shell. */
function parseJsonPath(text: string): Goal {
  const [opening = "", quote = "", brace] = /^(["']?)(\{)?/.exec(text) ?? [];
  const closing = (brace ? "}" : "") + quote;
  const { steps, rest } = readSteps(text.slice(opening.length));
  const tail = rest.slice(closing.length);
  if (steps.length === 0 || !rest.startsWith(closing) || !/^($|=(?!=))/.test(tail)) {
    const where = rest === "" ? "ends too soon" : `cannot be read from ${rest}`;
    throw new GoalError(`the path in jsonpath=${text} ${where}: it may have ${JSON_PATH_SUBSET}`);
  }

  const path = text.slice(quote.length, text.length - tail.length - quote.length);
  if (tail === "") return { kind: "jsonpath", path, steps };
  const value = unquoted(tail.slice(1));
  if (value === "") throw new GoalError(`jsonpath=${text} needs a value after its "="`);
  return { kind: "jsonpath", path, steps, value };
}

function unquoted(text: string): string {
  return text.replace(/^["']+|["']+$/g, "").trim();
}
