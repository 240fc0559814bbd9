import { SearchX } from "lucide-react";
import { setParams } from "../data/address/use-url";
import { Empty } from "./empty";

/** `params` are the filters that left nothing. */
export function NoMatch({ what, params }: { what: string; params: string[] }) {
  const clear = () => setParams(Object.fromEntries(params.map((name) => [name, undefined])));
  return (
    <Empty Icon={SearchX} title={`No ${what} matches`}>
      <button className="button mt-2 text-ink" onClick={clear}>
        Clear the filter
      </button>
    </Empty>
  );
}
