export function Logo() {
  return (
    <span className="flex items-center gap-2 text-[0.9375rem] font-semibold tracking-tight">
      <svg aria-hidden viewBox="4 4 24 24" className="size-5 fill-none stroke-ink">
        <g strokeWidth={2.2} strokeLinecap="round" strokeLinejoin="round">
          <circle cx={16} cy={16} r={10} />
          <path d="M6.5 16h4.5l3-4.5 4 9 3-4.5h4.5" />
        </g>
      </svg>
      Watchglass
    </span>
  );
}
