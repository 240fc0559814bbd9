import { DatabaseBackup } from "lucide-react";
import { usePart } from "@/components/data/stream/use-stream";
import { Time } from "@/components/ui/time";
import { Banner } from "./banners";

export function SetAsideBanner() {
  const { setAside } = usePart("run");
  if (!setAside) return null;
  return (
    <Banner role="alert" tone="warn" Icon={DatabaseBackup} lead="The history database was corrupt.">
      It was moved to <code className="text-xs">{setAside.file}</code> at <Time at={setAside.at} />,
      and a new one was begun. Nothing was deleted, but earlier moments and notes are not shown.
    </Banner>
  );
}
