import { Archive } from "lucide-react";
import { Empty } from "../ui/empty";

export function IncidentsView() {
  return <Empty Icon={Archive} title="No incidents yet" />;
}
