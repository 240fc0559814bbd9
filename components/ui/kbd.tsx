export function Kbd({ children }: { children: string }) {
  return (
    <kbd className="inline-block min-w-5 rounded-sm border border-faint bg-surface px-1 text-center font-sans text-xs leading-4.5">
      {children}
    </kbd>
  );
}
