import { text } from "node:stream/consumers";
import type { KubeApi, RequestOptions } from "../kubernetes/api";
import { readHealthBody } from "../kubernetes/probe/ask-health";
import { pause } from "@/server/util/signals";
import { Refused } from "../watch/source";

/** Time for whoever is rewriting a credential's file to finish. */
const REREAD_MS = 200;
/** A proxy may forbid `/readyz` for good, so that counts as a start only this often in a row. */
export const MAX_DOUBTS = 20;

/** A refusal ends a wait for good, so it is believed only when it comes a second time. */
export function askingTwice(api: KubeApi): KubeApi {
  let doubts = 0;

  async function get(path: string, options: RequestOptions) {
    const response = await api.get(path, options).catch((error: unknown) => {
      if (error instanceof Refused && error.reason === "credentials") return undefined;
      throw error;
    });
    const status = response?.statusCode ?? 401;
    if (response && ![401, 403, 404].includes(status)) {
      doubts = 0;
      return response;
    }

    response?.destroy();
    if (status === 401) await pause(REREAD_MS, options.signal);
    else if (await isStarting(options.signal)) {
      throw new Error(`HTTP ${status} from an API server that seems to be still starting`);
    }
    return api.get(path, options);
  }

  /**
   * An API server listens before it has loaded its RBAC rules and CRDs, and says no until then. At
   * first it even forbids `/readyz`, which the default rules let everyone read.
   */
  async function isStarting(signal: AbortSignal): Promise<boolean> {
    const response = await api.get("/readyz", { signal, accept: "*/*" });
    const { failedChecks } = readHealthBody(await text(response));
    if (response.statusCode === 403) return ++doubts <= MAX_DOUBTS;
    return failedChecks.some((check) => /^(informer-sync$|poststarthook\/)/.test(check));
  }

  return {
    get server() {
      return api.server;
    },
    wraps: api,
    get,
    close: () => api.close(),
  };
}
