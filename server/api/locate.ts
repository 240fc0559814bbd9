import { HttpError } from "./http-error";

/**
 * A request's address below the base path. The gate judges `path`, which is decoded as the routers
 * decode it, and they are handed `url`, so that no spelling of a path is two things to them.
 */
export function locate(target: string, basePath: string): { path: string; url: string } {
  const { pathname, search } = URL.parse(`http://host${target}`) ?? {};
  if (!target.startsWith("/") || pathname === undefined) {
    throw new HttpError(400, "the request's target must be a path");
  }
  if (pathname !== basePath && !pathname.startsWith(`${basePath}/`)) {
    const detail = `Watchglass is served under ${basePath}, and a proxy must not strip that`;
    throw pathname === "/"
      ? new HttpError(307, detail, { location: `${basePath}${search ?? ""}` })
      : new HttpError(404, detail);
  }
  // Next would redirect from a final or a doubled slash, to a path without our prefix.
  const below = `/${pathname.slice(basePath.length).split("/").filter(Boolean).join("/")}`;
  try {
    return { path: decodeURI(below), url: below + (search ?? "") };
  } catch {
    throw new HttpError(400, "the path has a broken %-escape");
  }
}
