"use client";

import { usePathname, useSearchParams } from "next/navigation";
import { createContext, use, useState, useSyncExternalStore, type ReactNode } from "react";

export interface Address {
  pathname: string;
  searchParams: URLSearchParams;
}

const FirstAddress = createContext<Address>({ pathname: "/", searchParams: new URLSearchParams() });
const listeners = new Set<() => void>();
let parsed: URL | undefined;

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
export function useAddress(read: (address: Address) => string): string {
  const first = use(FirstAddress);
  return useSyncExternalStore(
    subscribe,
    () => read(presentAddress()),
    () => read(first),
  );
}

export function changeAddress(how: "pushState" | "replaceState", url: URL | string): void {
  // Next knows its own state, and stays out of the change. It needs that state for Back.
  window.history[how](window.history.state, "", url);
  tellListeners();
}

function subscribe(listener: () => void): () => void {
  // Adding the same function again does nothing.
  window.addEventListener("popstate", tellListeners);
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function tellListeners(): void {
  for (const listener of listeners) listener();
}
