import { capitalise } from "@/lib/format";
import { Notice } from "./notice";

/** Why something that the user asked for was not done. */
export function Failure({ lead, error }: { lead: string; error: Error }) {
  return (
    <div role="alert">
      <Notice tone="bad">
        <strong className="font-medium">{lead}</strong> {reasonOf(error)}
      </Notice>
    </div>
  );
}

/** The server's refusals are clauses, and the browser's own are sentences. */
export function reasonOf({ message }: Error): string {
  return capitalise(message).replace(/\.?$/, ".");
}
