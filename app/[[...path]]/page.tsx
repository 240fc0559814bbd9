import { notFound } from "next/navigation";
import { views } from "@/components/data/address/paths";
import { Dashboard } from "@/components/views/shell/dashboard";

/** Every view is this one page, so that moving between them needs no server. */
export default async function Page({ params }: { params: Promise<{ path?: string[] }> }) {
  const { path = [] } = await params;
  if (!Object.values(views).some((view) => view.path === `/${path.join("/")}`)) notFound();
  return <Dashboard />;
}
