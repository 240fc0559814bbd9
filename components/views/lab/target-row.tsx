import { capitalise } from "@/lib/util/format";
import type { FaultTarget } from "@/lib/protocol/lab";
import { Failure } from "@/components/ui/failure";
import { Status } from "@/components/ui/status";
import { OrderButton } from "./order-button";
import { useOrder } from "./use-lab";

export function TargetRow({ target }: { target: FaultTarget }) {
  const { id, group, name, condition, actions } = target;
  const { mutate: send, error, isPending } = useOrder();
  return (
    <li
      aria-label={`${group} ${name}`}
      aria-busy={isPending}
      className="space-y-1 px-4 py-1 hover:bg-sunken/60"
    >
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
        <span className="min-w-0 flex-1 truncate max-sm:basis-full">
          <span className="font-medium">{group}</span> <span className="text-muted">{name}</span>
        </span>
        {/* Not green: this is what was done to it, and not how it was found. */}
        {condition.isBroken ? (
          <Status reading={{ tone: "bad", label: condition.label }} />
        ) : (
          <span className="text-muted">{condition.label}</span>
        )}
        <div className="ml-auto flex gap-1.5">
          {actions.map(({ action, isPossible }) => (
            <OrderButton
              key={action}
              isPossible={isPossible && !isPending}
              onClick={() => send({ route: "faults", body: { target: id, action } })}
              className="w-18"
            >
              {capitalise(action)}
            </OrderButton>
          ))}
        </div>
      </div>
      {error && <Failure lead="That was not done." error={error} />}
    </li>
  );
}
