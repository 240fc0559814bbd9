import { cx } from "./cx";

const LONGEST_UNCUT = 16;
const LONGEST_END = 32;

/** A name on one line. If it does not fit it is cut in the middle, since long names differ at the end. */
export function Name({ name, className }: { name: string; className?: string }) {
  if (name.length <= LONGEST_UNCUT) {
    return (
      <span title={name} className={cx("truncate", className)}>
        {name}
      </span>
    );
  }
  const cut = endOf(name);
  return (
    // Its two parts would be read out as two words.
    <span
      role="group"
      aria-label={name}
      title={name}
      className={cx("flex min-w-0 whitespace-pre", className)}
    >
      <span className="overflow-hidden text-ellipsis">{name.slice(0, cut)}</span>
      {/* Where even the end is too long, it is its start that goes. */}
      <span dir="rtl" className="max-w-[calc(100%-1.5em)] shrink-0 overflow-hidden text-ellipsis">
        <bdi dir="ltr">{name.slice(cut)}</bdi>
      </span>
    </span>
  );
}

/** Where the part that is kept begins: at a cluster's own name in an ARN, or else near the end. */
function endOf(name: string): number {
  const own = name.indexOf(":cluster/");
  if (own >= 0) return own + ":cluster/".length;
  return name.length - Math.min(LONGEST_END, Math.floor(name.length / 2));
}
