import { notFound } from "next/navigation";
import { EmbeddedCard } from "@/components/views/embed/embedded-card";
import { cardViews } from "@/lib/model/card";

export default async function Page({ params }: { params: Promise<{ view: string }> }) {
  const asked = (await params).view;
  return <EmbeddedCard view={cardViews.find((view) => view === asked) ?? notFound()} />;
}
