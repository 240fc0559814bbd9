import type { Summary } from "@/lib/model/fields";

const MOST_PARTS = 5000;
/** The same in every pod of a workload. */
const COMMON_FIELDS = new Set(["labels", "owners", "images"]);

type Json = Summary[string];

/**
 * Makes summaries share the texts and parts that they have in common, which are most of a pod's.
 * A list gives a workload's pods one after another, so it need not remember much.
 */
export class SharedParts {
  private readonly texts = new Map<string, Json>();
  private readonly parts = new Map<string, Json>();

  /** Changes the summary in place, to an equal one. Nothing may change it afterwards. */
  share(summary: Summary): Summary {
    for (const [name, value] of Object.entries(summary)) {
      if (COMMON_FIELDS.has(name)) summary[name] = first(this.parts, JSON.stringify(value), value);
      else if (name !== "uid") summary[name] = this.shareTexts(value);
    }
    return summary;
  }

  private shareTexts(value: Json): Json {
    if (typeof value === "string") return first(this.texts, value, value);
    if (typeof value !== "object" || value === null) return value;
    const fields = value as Record<string, Json>;
    for (const [name, inner] of Object.entries(fields)) fields[name] = this.shareTexts(inner);
    return value;
  }
}

function first(known: Map<string, Json>, key: string, value: Json): Json {
  if (known.size >= MOST_PARTS) known.clear();
  if (!known.has(key)) known.set(key, value);
  return known.get(key) ?? value;
}
