import { Hourglass } from "lucide-react";
import { useCanEdit } from "@/components/data/use-session";
import { Empty } from "@/components/ui/empty";
import { useWaits } from "./use-waits";
import { WaitList } from "./wait-list";

export function WatchWaits({ watch }: { watch: string }) {
  const waits = useWaits(watch);
  const canEdit = useCanEdit();
  if (waits.length > 0) return <WaitList waits={waits} showKeys />;
  return (
    <Empty Icon={Hourglass} title="No waits">
      {canEdit ? "Open" : "An editor can open"} an object to wait for its rollout, one of its
      conditions or its deletion.
    </Empty>
  );
}
