/** Below the server's base path. An agent opens a websocket there, with its token as a bearer. */
export const AGENT_PATH = "/api/v1/agent";

/** What else an agent says of itself. */
export const HEADERS = {
  site: "x-watchglass-site",
  name: "x-watchglass-agent",
  protocol: "x-watchglass-protocol",
  version: "x-watchglass-version",
} as const;
