import { Hono } from "hono";
import type { Config } from "../config/config";
import type { Logger } from "../log";
import type { Recorder } from "../recorder/recorder";

interface Options {
  config: Config;
  recorder: Recorder;
  log: Logger;
  signal: AbortSignal;
}

export function createAlerts(_options: Options) {
  return Promise.resolve({
    routes: new Hono(),
    apply: (_config: Config, _url: string) => undefined,
    stopped: () => Promise.resolve(),
  });
}
