import { Unplug } from "lucide-react";
import { useEffect, useState, type ComponentType } from "react";
import { useLiveStatus } from "../data/stream/use-live";
import { Empty } from "./empty";
import { Loading } from "./fetched";

const all: (() => Promise<unknown>)[] = [];

/**
 * A component whose code is not in the first download, and which the server never renders. Unlike
 * `lazy`, it draws at once when its code is already here, and a failed fetch takes down only itself.
 */
export function deferred<Props extends object>(load: () => Promise<ComponentType<Props>>) {
  let loaded: { View: ComponentType<Props> } | undefined;
  const fetchCode = async () => (loaded ??= { View: await load() });
  all.push(fetchCode);

  return function Deferred(props: Props) {
    const [code, setCode] = useState<typeof loaded | "failed">(loaded);
    const link = useLiveStatus();
    useEffect(() => void fetchCode().then(setCode, () => setCode("failed")), [link]);

    if (code === undefined) return <Loading what="this view" />;
    return code === "failed" ? <NotFetched /> : <code.View {...props} />;
  };
}

/** Fetches them all once the page is idle, so that they open even when the server has gone. */
export function useFetchDeferred(): void {
  const isLive = useLiveStatus() === "live";
  useEffect(() => {
    if (!isLive) return;
    // One that fails says so when it is opened.
    const fetched = all.map((fetchCode) => untilIdle().then(fetchCode));
    void Promise.allSettled(fetched).then(() => performance.mark("views fetched"));
  }, [isLive]);
}

function untilIdle(): Promise<unknown> {
  return new Promise((resolve) => {
    // Safari has no idle callbacks.
    if (typeof requestIdleCallback === "undefined") setTimeout(resolve, 200);
    else requestIdleCallback(resolve, { timeout: 2000 });
  });
}

function NotFetched() {
  return (
    <Empty Icon={Unplug} title="This view could not be loaded">
      Its code could not be fetched from the server. Once the server is back,{" "}
      <button className="font-medium underline" onClick={() => window.location.reload()}>
        reload the page
      </button>
      .
    </Empty>
  );
}
