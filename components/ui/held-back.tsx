import { Pause } from "lucide-react";
import { Overlay } from "./overlay";

/** Says that a list is being held still for the pointer, and how much is waiting. */
export function HeldBack({ count }: { count: number }) {
  return count > 0 && <Overlay Icon={Pause}>{count} new, held while you point</Overlay>;
}
