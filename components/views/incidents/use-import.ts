import { useMutation } from "@tanstack/react-query";
import { INCIDENT_LIMITS, type Incident } from "@/lib/protocol/incident";
import { goTo } from "@/components/data/address/use-url";
import { sendApi } from "@/components/data/stream/fetch-api";

/** Uploads an incident file, and opens it unless the view has been left meanwhile. */
export function useImport() {
  const { mutate, isPending, error, variables, reset } = useMutation({ mutationFn: upload });
  function importFiles(files: FileList | null) {
    if (!files?.length || isPending) return;
    mutate([...files], {
      onSuccess: ({ id }) => goTo({ view: "incidents", incident: id, at: "" }),
    });
  }
  const name = variables?.length === 1 ? variables[0]?.name : undefined;
  return { importFiles, isPending, error, name, dismiss: reset };
}

async function upload([file, ...others]: File[]): Promise<Incident> {
  if (!file || others.length > 0) throw new Error("Import one file at a time.");
  // The server hangs up on a body that is too large, and a browser then shows no reason.
  const limit = INCIDENT_LIMITS.compressedBytes;
  if (file.size > limit) throw new Error(`An incident file may be at most ${limit / 2 ** 20} MiB.`);
  // A folder, or a file that has gone, would otherwise look like a server out of reach.
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Error("It cannot be read as a file.");
  });
  return sendApi<Incident>("POST", "incidents", new Blob([bytes]));
}
