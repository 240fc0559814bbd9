import { z } from "zod";
import type { Config } from "@/server/config/config";
import { HttpError } from "@/server/api/http-error";
import type { Serving } from "@/server/serve";
import type { Watchglass } from "../scenarios/scenario";
import type { Sources } from "./world";

const problem = z.object({ status: z.number(), detail: z.string() });

export function asUser(serving: Serving, configOf: (sources: Sources) => Config): Watchglass {
  return {
    state: serving.state,
    subscribe: serving.subscribe,
    reload: (sources) => serving.reload(configOf(sources)),
    async api(method, route, body) {
      const init = { method, body: JSON.stringify(body) };
      const response = await fetch(`${serving.url}/api/v1/${route}`, init);
      const answer: unknown = response.status === 204 ? undefined : await response.json();
      if (response.ok) return answer;
      const { status, detail } = problem.parse(answer);
      throw new HttpError(status, detail);
    },
  };
}
