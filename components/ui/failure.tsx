import type { ReactNode } from "react";
import { capitalise } from "@/lib/util/format";
import { Notice } from "./notice";

interface Props {
  lead: string;
  error: Error;
  children?: ReactNode;
}

/** Why something that the user asked for was not done. */
export function Failure({ lead, error, children }: Props) {
  return (
    <div role="alert">
      <Notice tone="bad">
        <strong className="font-medium">{lead}</strong> {reasonOf(error)} {children}
      </Notice>
    </div>
  );
}

/** The server's refusals are clauses, and the browser's own are sentences. */
export function reasonOf({ message }: { message: string }): string {
  return capitalise(message).replace(/\.?$/, ".");
}
