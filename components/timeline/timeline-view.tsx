export function TimelineView() {
  return <h1 className="sr-only">Timeline</h1>;
}
