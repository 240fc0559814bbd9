import { z } from "zod";
import { eventSchema } from "@/lib/core/events";
import { kindOf, snapshotSchema, tableNames } from "@/lib/core/state";
import { gap } from "@/lib/kinds/run/run";
import { count } from "@/lib/model/fields";
import { note } from "@/lib/model/note";
import { checkpointMark, objectVersion, rollupBlock, type SliceRow } from "@/lib/protocol/slice";
import { isRecord } from "@/server/config/data-path";
import { Refusal } from "@/server/util/errors";
import { parseJson } from "@/server/util/parse";

export const damaged = (why: string) =>
  new Refusal("invalid", `the incident file is damaged: ${why}`);

const schemas = {
  checkpoints: snapshotSchema,
  marks: checkpointMark,
  events: eventSchema,
  objects: objectVersion,
  rollups: rollupBlock,
  gaps: gap,
  notes: note,
  end: count,
};
const record = z.tuple([z.enum(Object.keys(schemas) as (keyof typeof schemas)[]), z.unknown()]);

/** To list every fault of a longer line could take far more memory than the line. */
const LONG_LINE = 100_000;

interface Line {
  number: number;
  isLong: boolean;
}

/** Checks a line of an incident file other than the first. */
export function parseRow(text: string, number: number): SliceRow | ["end", number] {
  const line = { number, isLong: text.length > LONG_LINE };
  const [kind, row] = parse(record, parseJson(text), line);
  if (kind === "checkpoints" && isRecord(row)) return [kind, parseState(row, line)] as SliceRow;
  if (kind === "rollups" && isRecord(row)) return [kind, parseRollups(row, line)] as SliceRow;
  return [kind, parse<unknown>(schemas[kind], row, line)] as SliceRow;
}

/** Each row takes the place of what it was parsed from, so a large state is never held twice. */
function parseState(state: Record<string, unknown>, line: Line): unknown {
  const tables = tableNames.flatMap((table) => {
    const rows = state[table];
    if (!Array.isArray(rows)) return [];
    state[table] = [];
    for (const [index, row] of rows.entries()) {
      rows[index] = parse(kindOf(table).row, row, line, [table, index]);
    }
    return [[table, rows] as const];
  });
  return { ...parse(snapshotSchema, state, line), ...Object.fromEntries(tables) };
}

function parseRollups(block: Record<string, unknown>, line: Line): unknown {
  const { series } = block;
  if (!isRecord(series)) return parse(rollupBlock, block, line);
  for (const id in series) {
    parse(rollupBlock.shape.series.valueType, series[id], line, ["series", id]);
  }
  return { ...parse(rollupBlock, { ...block, series: {} }, line), series };
}

export function parse<Value>(
  schema: z.ZodType<Value>,
  value: unknown,
  { number, isLong }: Line,
  within: PropertyKey[] = [],
): Value {
  let path: PropertyKey[];
  try {
    const parsed = isLong && !z.validate(schema, value) ? undefined : schema.safeParse(value);
    if (parsed?.success) return parsed.data;
    path = [...within, ...(parsed?.error.issues[0]?.path ?? [])];
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw damaged(`line ${number} is nested too deeply`);
  }
  const field = path.join(".").slice(0, 100);
  throw damaged(`line ${number} is not valid${field ? ` at ${field}` : ""}`);
}
