import type { Place, ViewName } from "@/lib/model/place";
import { changeAddress, presentAddress, useAddress } from "./address";
import { appPath, type Params } from "./app-path";
import { viewNames, views } from "./views";

/** These apply to every view, and so travel with every link. */
const CARRIED = ["theme", "tz", "range", "incident", "at"];

export function useView(): ViewName {
  const pathname = useAddress((address) => address.pathname);
  return viewNames.find((name) => appPath(views[name].path) === pathname) ?? "overview";
}

export function useParam(name: string): string | undefined {
  return useAddress(({ searchParams }) => searchParams.get(name) ?? "") || undefined;
}

/** Changes parameters of the present address, without a new entry in the history. */
export function setParams(changes: Params): void {
  changeAddress("replaceState", withParams(changes));
}

/** The same with a new entry, for a change that Back should undo. */
export function pushParams(changes: Params): void {
  changeAddress("pushState", withParams(changes));
}

function withParams(changes: Params): URL {
  const url = new URL(window.location.href);
  for (const [name, value] of Object.entries(changes)) {
    if (value === undefined || value === "") url.searchParams.delete(name);
    else url.searchParams.set(name, String(value));
  }
  return url;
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
export function useHref(place: Place, keep: readonly string[] = []): string {
  return useAddress(({ searchParams }) => hrefOf(place, keep, searchParams));
}

export function goTo(place: Place, keep: readonly string[] = []): void {
  changeAddress("pushState", hrefOf(place, keep, presentAddress().searchParams));
}

function hrefOf({ view, ...own }: Place, keep: readonly string[], present: URLSearchParams) {
  const params: Params = own;
  for (const name of keep) params[name] = present.get(name) ?? "";
  for (const name of CARRIED) params[name] ??= present.get(name) ?? "";
  return appPath(views[view].path, params);
}
