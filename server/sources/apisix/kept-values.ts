import type { StoredValues } from "./apisix-store";

interface Source {
  name: string;
  prefix: string;
}

/** Each APISIX store's values. They outlast a reload, since etcd cannot give a last valid one again. */
export class KeptValues {
  private readonly values = new Map<string, StoredValues>();

  of(source: Source): StoredValues {
    const values: StoredValues = this.values.get(keyOf(source)) ?? new Map<string, never>();
    this.values.set(keyOf(source), values);
    return values;
  }

  /** Lets go of every other source's values, which hold secrets. */
  retain(sources: readonly Source[]): void {
    const wanted = new Set(sources.map(keyOf));
    for (const key of this.values.keys()) if (!wanted.has(key)) this.values.delete(key);
  }
}

function keyOf({ name, prefix }: Source): string {
  return JSON.stringify([name, prefix]);
}
