import { text } from "node:stream/consumers";
import type { KubeApi, RequestOptions } from "../kubernetes/api";
import { readHealthBody } from "../kubernetes/probe/read-health-body";
import { pause } from "../signals";
import { Refused } from "../watch/source";

/** Time for whoever is rewriting a credential's file to finish. */
const REREAD_MS = 200;

/** A refusal ends a wait for good, so it is believed only when it comes a second time. */
export function askingTwice(api: KubeApi): KubeApi {
  async function get(path: string, options: RequestOptions) {
    const response = await api.get(path, options).catch((error: unknown) => {
      if (error instanceof Refused && error.reason === "credentials") return undefined;
      throw error;
    });
    const status = response?.statusCode ?? 401;
    if (response && ![401, 403, 404].includes(status)) return response;

    response?.destroy();
    if (status === 401) await pause(REREAD_MS, options.signal);
    else if (await isStarting(api, options.signal)) {
      throw new Error(`HTTP ${status} from an API server that is still starting`);
    }
    return api.get(path, options);
  }

  return { server: api.server, get, close: () => api.close() };
}

/** An API server listens before it has loaded its RBAC rules and CRDs, and says no until then. */
async function isStarting(api: KubeApi, signal: AbortSignal): Promise<boolean> {
  const report = await text(await api.get("/readyz", { signal, accept: "*/*" }));
  const { failedChecks } = readHealthBody(report);
  return failedChecks.some((check) => /^(informer-sync$|poststarthook\/)/.test(check));
}
