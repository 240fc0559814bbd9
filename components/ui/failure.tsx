import type { ReactNode } from "react";
import { reasonOf } from "../data/stream/fetch-api";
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
