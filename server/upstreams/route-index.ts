import type { RouteLinks } from "./resolve-route";

/** Which routes lead to, or through, each path. It lets one change touch only what it affects. */
export class RouteIndex {
  private readonly links = new Map<string, RouteLinks>();
  private readonly routes = {
    upstreams: new Map<string, Set<string>>(),
    through: new Map<string, Set<string>>(),
  };

  routesTo(upstream: string): string[] {
    return [...(this.routes.upstreams.get(upstream) ?? [])];
  }

  routesThrough(path: string): string[] {
    return [...(this.routes.through.get(path) ?? [])];
  }

  linksOf(route: string): RouteLinks {
    return this.links.get(route) ?? { upstreams: [], through: [] };
  }

  /** Without `links`, forgets the route. */
  set(route: string, links: RouteLinks | undefined): void {
    for (const role of ["upstreams", "through"] as const) {
      const index = this.routes[role];
      for (const path of this.linksOf(route)[role]) {
        index.get(path)?.delete(route);
        if (index.get(path)?.size === 0) index.delete(path);
      }
      for (const path of links?.[role] ?? []) {
        index.set(path, (index.get(path) ?? new Set<string>()).add(route));
      }
    }
    if (links) this.links.set(route, links);
    else this.links.delete(route);
  }
}
