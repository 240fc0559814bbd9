import { useQuery } from "@tanstack/react-query";
import { FlaskConical } from "lucide-react";
import { PlaceLink } from "@/components/ui/place-link";
import { useLiveRun } from "@/components/data/stream/use-live";
import { Empty } from "@/components/ui/empty";
import { Fetched } from "@/components/ui/fetched";

export function LabScreen() {
  if (useLiveRun().demo) return <LazyLab />;
  return (
    <Empty Icon={FlaskConical} title="There is no lab here">
      The lab exists only under <code>watchglass demo</code>, where it breaks servers that it
      started itself. Recordings of its scenarios are under{" "}
      <PlaceLink to={{ view: "incidents" }} className="font-medium text-ink underline">
        Incidents
      </PlaceLink>
      .
    </Empty>
  );
}

/** Not React's `lazy`, whose failure would take the whole page down just when the server is away. */
function LazyLab() {
  const query = useQuery({ queryKey: ["code", "lab"], queryFn: () => import("./lab-view") });
  return (
    <Fetched query={query} what="the lab">
      {({ LabView }) => <LabView />}
    </Fetched>
  );
}
