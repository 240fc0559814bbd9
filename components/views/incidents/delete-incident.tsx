import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { AlertDialog } from "radix-ui";
import { incidentRoute } from "@/components/data/replay/recording";
import { useCanEdit } from "@/components/data/use-session";
import { setParams } from "@/components/data/address/use-url";
import { useReplay } from "@/components/data/replay/use-replay";
import { sendApi } from "@/components/data/stream/fetch-api";
import { queryKeys } from "@/components/data/stream/query-keys";
import { Failure } from "@/components/ui/failure";

interface Props {
  id: string;
  name: string;
  /** What will be lost, and what will not. */
  children: string;
}

export function DeleteIncident({ id, name, children }: Props) {
  const queries = useQueryClient();
  const isOpen = useReplay().incident === id;
  const { mutate, isPending, error, reset } = useMutation({
    mutationFn: () => sendApi("DELETE", incidentRoute(id)),
    onSuccess() {
      if (isOpen) setParams({ incident: undefined, at: undefined });
      void queries.invalidateQueries({ queryKey: queryKeys.incidents });
    },
  });
  if (!useCanEdit()) return null;
  return (
    <AlertDialog.Root onOpenChange={reset}>
      <AlertDialog.Trigger className="button">
        <Trash2 aria-hidden className="size-3.5" />
        Delete
      </AlertDialog.Trigger>
      <AlertDialog.Portal>
        <AlertDialog.Overlay className="fixed inset-0 z-50 bg-canvas/70" />
        <AlertDialog.Content className="card fixed top-1/4 left-1/2 z-50 w-[min(26rem,100vw-1.5rem)] -translate-x-1/2 space-y-3 border-faint p-5 shadow-xl">
          <AlertDialog.Title className="text-base font-semibold wrap-anywhere">
            Delete “{name}”?
          </AlertDialog.Title>
          <AlertDialog.Description className="text-muted">{children}</AlertDialog.Description>
          {error && <Failure lead="It was not deleted." error={error} />}
          <div className="flex justify-end gap-2 pt-1">
            <AlertDialog.Cancel className="button">Keep it</AlertDialog.Cancel>
            <button
              data-tone="bad"
              className="button-primary bg-tone!"
              disabled={isPending}
              onClick={() => mutate()}
            >
              Delete
            </button>
          </div>
        </AlertDialog.Content>
      </AlertDialog.Portal>
    </AlertDialog.Root>
  );
}
