import { useMemo } from "react";
import { subjectsOf, type Subject } from "@/lib/core/health";
import type { TableName } from "@/lib/core/state";
import { useShownState } from "./use-stream";

/** Each row of a table, assessed. */
export function useSubjects(table: TableName): Subject[] {
  const state = useShownState();
  return useMemo(() => subjectsOf(state, table), [state, table]);
}
