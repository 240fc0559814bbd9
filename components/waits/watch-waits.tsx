import { Hourglass } from "lucide-react";
import { Empty } from "../ui/empty";
import { useWaits } from "./use-waits";
import { WaitList } from "./wait-list";

export function WatchWaits({ watch }: { watch: string }) {
  const waits = useWaits(watch);
  if (waits.length > 0) return <WaitList waits={waits} showKeys />;
  return (
    <Empty Icon={Hourglass} title="No waits">
      Open an object to wait for its rollout, one of its conditions or its deletion.
    </Empty>
  );
}
