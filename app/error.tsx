"use client";

import { DeadEnd } from "@/components/views/shell/dead-end";

export default function ErrorPage({ error }: { error: Error }) {
  return (
    <DeadEnd title="This page has failed">
      Nothing here is being updated. The fault is in the page, not in what it watches:{" "}
      <code>{error.message}</code>
    </DeadEnd>
  );
}
