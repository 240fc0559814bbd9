import type { ComponentProps, MouseEvent } from "react";
import type { Place } from "@/lib/model/place";
import { goTo, useHref } from "../data/address/address";

interface Props extends Omit<ComponentProps<"a">, "href" | "onClick"> {
  to: Place;
  keep?: readonly string[];
}

/**
 * A link between views. Next's own link asks the server for the page, and so would replace the
 * last known state with the browser's error page just when the server is away.
 */
export function PlaceLink({ to, keep, ...anchor }: Props) {
  const href = useHref(to, keep);

  function navigate(event: MouseEvent) {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    goTo(to, keep);
  }

  return <a {...anchor} href={href} onClick={navigate} />;
}
