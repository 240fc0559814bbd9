import { usePathname, useSearchParams } from "next/navigation";
import type { Place, ViewName } from "@/lib/place";
import { appPath, type Params } from "./app-path";
import { viewNames, views } from "./views";

/** These apply to every view, and so travel with every link. */
const PREFERENCES = ["theme", "tz", "range"];

export function useView(): ViewName {
  const pathname = usePathname();
  return viewNames.find((name) => appPath(views[name].path) === pathname) ?? "overview";
}

export function useParam(name: string): string | undefined {
  return useSearchParams().get(name) || undefined;
}

/** Changes parameters of the present address, without a new entry in the history. */
export function setParams(changes: Params): void {
  const url = new URL(window.location.href);
  for (const [name, value] of Object.entries(changes)) {
    if (value === undefined || value === "") url.searchParams.delete(name);
    else url.searchParams.set(name, String(value));
  }
  window.history.replaceState(null, "", url);
}

/** A parameter with fixed values. The first is the default, and stands in for any unknown one. */
export function useChoice<const Value extends string>(
  name: string,
  values: readonly [Value, ...Value[]],
): [Value, (value: string) => void] {
  const given = useParam(name);
  return [
    values.find((value) => value === given) ?? values[0],
    (value) => setParams({ [name]: value === values[0] ? undefined : value }),
  ];
}

/** The address of a place. `keep` names more of the present parameters to take along. */
export function useHref({ view, ...params }: Place, keep: readonly string[] = []): string {
  const present = useSearchParams();
  const kept = [...keep, ...PREFERENCES].map((name) => [name, present.get(name) ?? ""] as const);
  return appPath(views[view].path, { ...params, ...Object.fromEntries(kept) });
}
