import { cx } from "./cx";

const LONGEST_UNCUT = 16;
const LONGEST_END = 32;
const LONGEST_OWNER = 10;
const ARN = /arn:aws[\w-]*:eks:([\w-]+):(\d+):cluster\/([\w-]+)/g;

/** A name on one line. If it does not fit it is cut in the middle, since long names differ at the end. */
export function Name({ name, className }: { name: string; className?: string }) {
  if (name.length <= LONGEST_UNCUT) {
    return (
      <span title={name} className={cx("truncate", className)}>
        {name}
      </span>
    );
  }
  const [, region, account, own] =
    /^arn:aws[\w-]*:eks:([\w-]+):(\d+):cluster\/(.+)/.exec(name) ?? [];
  // Its parts would be read out as several words.
  const whole = { role: "group", "aria-label": name, title: name };
  if (own !== undefined) {
    // What tells two ARNs apart may be at either end or in the middle, so it goes first.
    return (
      <span {...whole} className={cx("truncate", className)}>
        {own}{" "}
        <span className="font-normal text-muted">
          {region} · {account}
        </span>
      </span>
    );
  }
  // Watches of one resource differ only in their cluster, which comes before a slash.
  const owner = name.slice(0, LONGEST_OWNER).indexOf("/") + 1;
  const cut = owner || name.length - Math.min(LONGEST_END, Math.floor(name.length / 2));
  return (
    <span {...whole} className={cx("flex min-w-0 whitespace-pre", className)}>
      <span className={owner ? "shrink-0" : "overflow-hidden text-ellipsis"}>
        {name.slice(0, cut)}
      </span>
      {/* Where even the end is too long, it is its start that goes. */}
      <span
        dir="rtl"
        className={cx(
          "overflow-hidden text-ellipsis",
          !owner && "max-w-[calc(100%-1.5em)] shrink-0",
        )}
      >
        <bdi dir="ltr">{name.slice(cut)}</bdi>
      </span>
    </span>
  );
}

/** For a line that is cut at its end: each ARN with what tells it apart first. */
export function shortenArns(text: string): string {
  return text.replace(ARN, "$3 ($1, $2)");
}
