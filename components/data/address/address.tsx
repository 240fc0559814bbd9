"use client";

import { usePathname, useSearchParams } from "next/navigation";
import { createContext, use, useState, useSyncExternalStore, type ReactNode } from "react";
import type { Place, ViewName } from "@/lib/model/place";
import { appPath, viewNames, views, type Params } from "./paths";

interface Address {
  pathname: string;
  searchParams: URLSearchParams;
}

const FirstAddress = createContext<Address>({ pathname: "/", searchParams: new URLSearchParams() });
const listeners = new Set<() => void>();
let parsed: URL | undefined;
let preferences: Params | undefined;

/** Holds the address that the server rendered. From then on, the browser's own is read. */
export function AddressProvider({ children }: { children: ReactNode }) {
  const [first] = useState({ pathname: usePathname(), searchParams: useSearchParams() });
  return <FirstAddress value={first}>{children}</FirstAddress>;
}

export function presentAddress(): Address {
  const { href } = window.location;
  if (parsed?.href !== href) parsed = new URL(href);
  return parsed;
}

/**
 * Some text from the address. The component renders again only when that text changes, where Next's
 * hooks would render every link and chart on the page for each letter of a search.
 */
function useAddress(read: (address: Address) => string): string {
  const first = use(FirstAddress);
  return useSyncExternalStore(
    subscribe,
    () => read(presentAddress()),
    () => read(first),
  );
}

function changeAddress(how: "pushState" | "replaceState", url: URL | string): void {
  // Next knows its own state, and stays out of the change. It needs that state for Back.
  window.history[how](window.history.state, "", url);
  preferences = preferencesNow();
  tellListeners();
}

function subscribe(listener: () => void): () => void {
  preferences ??= preferencesNow();
  // Adding the same function again does nothing. It captures, to come before Next reads the address.
  window.addEventListener("popstate", keepPreferences, { capture: true });
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function preferencesNow(): Params {
  const { searchParams } = presentAddress();
  return { theme: searchParams.get("theme") ?? "", tz: searchParams.get("tz") ?? "" };
}

/** Back and Forward change the place, and not how the reader has chosen to see it. */
function keepPreferences(): void {
  setParams(preferences ?? {});
}

function tellListeners(): void {
  for (const listener of listeners) listener();
}

/** These apply to every view, and so travel with every link. */
const CARRIED = ["theme", "tz", "range", "incident", "at", "labels", "group"];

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
