/** What is being looked at: the server's own history, or an incident. */
export interface Recording {
  /** Tells recordings apart in a query key. */
  key: string;
  /** Its own form of a read route of the API, such as `events`. */
  path: (route: string) => string;
}

export function recordingOf(incident: string | undefined): Recording {
  const prefix = incident === undefined ? "" : `${incidentRoute(incident)}/`;
  return { key: prefix || "history", path: (route) => prefix + route };
}

export function incidentRoute(id: string): string {
  return `incidents/${encodeURIComponent(id)}`;
}
