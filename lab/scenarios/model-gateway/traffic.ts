import { pause } from "@/server/util/signals";
import type { Stage } from "../scenario";
import type { ModelGateway } from "./model-gateway";

/** One request at a time, so ten a second at the most. */
const BETWEEN_MS = 100;
/** Enough for a chart to show a steady line. */
const REQUESTS = 10;

/** The status of one real request through a gateway. */
export async function statusOf({ url }: ModelGateway, uri: string): Promise<number> {
  const response = await fetch(url + uri, { signal: AbortSignal.timeout(5000) });
  await response.arrayBuffer();
  return response.status;
}

/** A steady client of one gateway, and the answers that it has had. */
export class Traffic {
  readonly answers = { "200": 0, "502": 0, other: 0 };

  constructor(
    private readonly gateway: ModelGateway,
    private readonly uri: string,
    private readonly chart: (status: "200" | "502") => void,
  ) {}

  get total(): number {
    return Object.values(this.answers).reduce((sum, count) => sum + count);
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const status = await statusOf(this.gateway, this.uri).then(String, () => "none");
      const kind = status === "200" || status === "502" ? status : "other";
      this.answers[kind]++;
      if (kind !== "other") this.chart(kind);
      await pause(BETWEEN_MS, signal);
    }
  }
}

export async function moreRequests(clients: Record<string, Traffic>, { until }: Stage) {
  await Promise.all(
    Object.values(clients).map((client) => {
      const target = client.total + REQUESTS;
      return until("requests to pass through the gateways", () => client.total >= target);
    }),
  );
}
