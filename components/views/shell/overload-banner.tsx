import { Gauge } from "lucide-react";
import { usePart } from "@/components/data/stream/use-stream";
import { describeStretch, stretchCauses } from "@/lib/kinds/run/run";
import { Banner } from "./banners";

/** A note and not an alert, which would be read aloud again whenever a figure moves. */
export function OverloadBanner() {
  const { stretch } = usePart("run");
  if (!stretch) return null;
  const lead = `Probes are slowed: ${stretchCauses[stretch.cause]}.`;
  return (
    <Banner role="note" tone="warn" Icon={Gauge} lead={lead}>
      {describeStretch(stretch)} A node's status may be that old.
    </Banner>
  );
}
