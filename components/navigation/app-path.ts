const BASE_PATH = "/";

export type Params = Record<string, string | number | undefined>;

/** The address of a page, an API route or the socket. Empty parameters are left out. */
export function appPath(path: string, params: Params = {}): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(params)) {
    if (value !== undefined && value !== "") query.set(name, String(value));
  }
  return BASE_PATH + path.slice(1) + (query.size > 0 ? `?${query.toString()}` : "");
}
