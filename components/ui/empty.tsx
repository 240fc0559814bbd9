import { SearchX, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { setParams } from "../data/address/address";
import { useIsLive } from "../data/replay/use-replay";

interface EmptyProps {
  Icon: LucideIcon;
  title: string;
  children?: ReactNode;
  /** What to put in the config. */
  config?: string;
}

export function Empty({ Icon, title, children, config }: EmptyProps) {
  return (
    <div className="m-auto flex w-full max-w-lg flex-col items-center px-4 py-10 text-center">
      <span className="mb-3 grid size-9 place-items-center rounded-lg border bg-surface text-muted">
        <Icon aria-hidden className="size-4" />
      </span>
      <h2 className="max-w-full font-medium wrap-anywhere">{title}</h2>
      {config ? (
        <HowToFill yaml={config}>{children}</HowToFill>
      ) : (
        children && <Hint>{children}</Hint>
      )}
    </div>
  );
}

function Hint({ children }: { children: ReactNode }) {
  return <div className="mt-1 text-balance wrap-anywhere text-muted">{children}</div>;
}

/** No change to the config fills a moment that is past. */
function HowToFill({ yaml, children }: { yaml: string; children: ReactNode }) {
  if (!useIsLive())
    return <Hint>That is how it stood at this moment. Step forward to see more.</Hint>;
  return (
    <>
      <Hint>{children}</Hint>
      <ConfigSample yaml={yaml} />
    </>
  );
}

export function ConfigSample({ yaml }: { yaml: string }) {
  return (
    <figure className="card mt-4 w-full text-left font-mono text-xs">
      <figcaption className="border-b px-3 py-2 text-muted">watchglass.yaml</figcaption>
      <pre className="p-3 leading-5 whitespace-pre-wrap">{yaml}</pre>
    </figure>
  );
}

/** `params` are the filters that left nothing. */
export function NoMatch({ what, params }: { what: string; params: string[] }) {
  const clear = () => setParams(Object.fromEntries(params.map((name) => [name, undefined])));
  return (
    <Empty Icon={SearchX} title={`No ${what} matches`}>
      <button className="button mt-2 text-ink" onClick={clear}>
        Clear the filter
      </button>
    </Empty>
  );
}

export const etcdSample = `etcd:
  - name: gw
    endpoints: [http://127.0.0.1:2379]
    prefix: /apisix`;

export const upstreamSample = `upstreams:
  - id: payments
    nodes: { "127.0.0.1:8080": 1 }
    checks:
      active: { http_path: /health }`;

export const clusterSample = `clusters:
  - name: prod
    kubeconfig: ~/.kube/config
    watch:
      - resource: deployments.apps`;
