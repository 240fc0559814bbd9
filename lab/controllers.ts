import type { LabApiServer } from "./api-server";
import { requireBinary, type ControllerBinary } from "./binaries";
import { processControls, type ProcessControls } from "./process";

export interface ControllerOptions {
  server: Pick<LabApiServer, "kubeconfig">;
  /** Another address for the API server, such as a balancer's. */
  url?: string;
  /** Its Lease's duration, of which the other timings keep their usual shares. The default is 15. */
  leaseSeconds?: number;
  flags?: string[];
  /** Gives up on a start that is under way. */
  signal?: AbortSignal;
}

/** As in a cluster, it exits when it loses its Lease. Here nothing but `start` brings it back. */
export interface LabController extends ProcessControls {
  /** SIGTERM. The scheduler releases its Lease first, and the controller manager does not. */
  terminate: () => Promise<void>;
  stop: () => Promise<void>;
}

/** A real kube-controller-manager. Each of its `controllers` costs CPU, so name only those needed. */
export function startControllerManager(options: ControllerOptions & { controllers?: string[] }) {
  const { controllers = ["deployment", "replicaset"] } = options;
  return start("kube-controller-manager", options, [`--controllers=${controllers.join(",")}`]);
}

/** A real kube-scheduler. */
export function startScheduler(options: ControllerOptions) {
  return start("kube-scheduler", options, []);
}

/** Resolves once it stands for election. A second one on the same server waits as a standby. */
async function start(
  name: ControllerBinary,
  { server, url, leaseSeconds = 15, flags = [], signal }: ControllerOptions,
  ownFlags: string[],
): Promise<LabController> {
  const share = (fifteenths: number) => `${Math.round((leaseSeconds * 1000 * fifteenths) / 15)}ms`;
  const args = [
    `--kubeconfig=${server.kubeconfig({ server: url })}`,
    "--secure-port=0",
    `--leader-elect-lease-duration=${leaseSeconds}s`,
    `--leader-elect-renew-deadline=${share(10)}`,
    `--leader-elect-retry-period=${share(2)}`,
    ...ownFlags,
    ...flags,
  ];
  const { controls, terminate } = processControls(() => ({
    binary: requireBinary(name),
    args,
    isReady: ({ log }) => Promise.resolve(/attempting to acquire leader lease/i.test(log())),
    signal,
  }));
  await controls.start();
  return { ...controls, terminate, stop: controls.kill };
}
