import type { ComponentProps } from "react";
import type { Place } from "@/lib/model/place";
import { useHref } from "@/components/data/address/use-url";

interface Props extends Omit<ComponentProps<"a">, "href" | "target" | "rel"> {
  to: Place;
  /** The filter to open the view with. */
  q?: string;
  keep?: readonly string[];
}

/** A link out of the frame. Only named parameters go with it, so the token never does. */
export function OutLink({ to, q, keep, ...anchor }: Props) {
  const href = useHref({ ...to, ...(q !== undefined && { q }) }, keep);
  return <a {...anchor} href={href} target="_blank" rel="noreferrer" />;
}
