import type { ComponentProps } from "react";
import { cx } from "@/components/ui/cx";
import { useIsCurrent } from "./use-lab";

interface Props extends ComponentProps<"button"> {
  isPrimary?: boolean;
  isPossible?: boolean;
}

/** A button that acts on the lab. It keeps the focus while it cannot be used, as `disabled` would not. */
export function OrderButton({
  isPrimary,
  isPossible = true,
  onClick,
  className,
  ...button
}: Props) {
  const isEnabled = useIsCurrent() && isPossible;
  return (
    <button
      {...button}
      aria-disabled={!isEnabled}
      onClick={isEnabled ? onClick : undefined}
      className={cx(
        isPrimary ? "button-primary" : "button",
        "justify-center aria-disabled:cursor-default aria-disabled:opacity-40",
        className,
      )}
    />
  );
}
