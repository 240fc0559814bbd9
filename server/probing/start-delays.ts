import { channel } from "node:diagnostics_channel";

/** Each message is a delay in ms. They tell of this process and not of a target, so are no sightings. */
export const startDelays = {
  node: channel("watchglass:node-probe-delay"),
  cluster: channel("watchglass:cluster-probe-delay"),
};

/** Says how long after its time a probe has started. */
export function noteStartDelay(of: keyof typeof startDelays, delayMs: number): void {
  startDelays[of].publish(Math.max(0, delayMs));
}
