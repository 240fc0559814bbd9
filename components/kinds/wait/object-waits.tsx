import { usePart } from "@/components/data/stream/use-stream";
import { suggestGoals } from "@/lib/kinds/wait/suggest-goals";
import type { WatchedObject } from "@/lib/protocol/answers";
import { StartWait } from "./start-wait";
import { useCanWait, useWaits } from "./use-waits";
import { WaitList } from "./wait-list";

interface Props {
  watch: string;
  objectKey: string;
  object: WatchedObject | undefined;
}

export function ObjectWaits({ watch: id, objectKey, object }: Props) {
  const watch = usePart("watches").get(id);
  const waits = useWaits(id, objectKey);
  const canWait = useCanWait();
  if (watch?.kind !== "kubernetes" || (!canWait && waits.length === 0)) return null;
  return (
    <div className="divide-y border-t">
      <h3 className="bg-canvas px-4 py-2 font-medium sm:px-5">Its waits</h3>
      {canWait && (
        <StartWait
          watch={watch}
          objectKey={objectKey}
          suggestions={suggestGoals(object?.summary)}
        />
      )}
      {waits.length > 0 && <WaitList waits={waits} />}
    </div>
  );
}
