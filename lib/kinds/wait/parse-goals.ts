import { parsePath, PathError, QUOTED, type Step } from "./parse-path";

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

/** Goals are met one after another, and `create` comes first wherever it stands. */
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

/** Up to the first "=" that is outside brackets, where one belongs to a filter or a key. */
function pathEnd(text: string): number {
  const quoted = new RegExp(QUOTED);
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text.charAt(at);
    if (char === "\\") at++;
    else if (char === "[") depth++;
    else if (char === "]") depth--;
    else if (depth === 0 && char === "=") return at;
    else if (depth > 0) {
      quoted.lastIndex = at;
      if (quoted.test(text)) at = quoted.lastIndex - 1;
    }
  }
  return text.length;
}

const STEPS =
  "fields (.status.phase, with \\. for a dot in a name), indexes ([0], [-1], [1:3], [0,2], [*]), " +
  '.* and .., and filters ([?(@.type=="Ready")])';

function parseJsonPath(text: string): Goal {
  const end = pathEnd(text);
  // kubectl's examples quote the path for a shell, and those quotes stay where there is no shell.
  const path = text.slice(0, end).replace(/^(["'])(.*)\1$/, "$2");
  const tail = text.slice(end);
  let steps: Step[];
  try {
    steps = parsePath(path.replace(/^\{(.*)\}$/, "$1"));
    if (tail.startsWith("==")) throw new PathError(tail);
  } catch (error) {
    if (!(error instanceof PathError)) throw error;
    const where = error.message === "" ? "ends too soon" : `cannot be read from ${error.message}`;
    throw new GoalError(`the path in jsonpath=${text} ${where}: it may have ${STEPS}`);
  }

  if (tail === "") return { kind: "jsonpath", path, steps };
  const value = unquoted(tail.slice(1));
  if (value === "") throw new GoalError(`jsonpath=${text} needs a value after its "="`);
  return { kind: "jsonpath", path, steps, value };
}

function unquoted(text: string): string {
  return text.replace(/^["']+|["']+$/g, "").trim();
}
