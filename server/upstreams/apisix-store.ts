import { createHash } from "node:crypto";
import type { UpstreamSpec } from "@/lib/model";
import type { Consumer, Item, Update } from "../watch/source";
import { locate, parseObject, type ApisixObject, type Location } from "./apisix-object";
import { publicPath } from "./check-spec";
import { planUnreadable, planUpstream, type UpstreamPlan } from "./plan-upstream";
import type { Prober } from "./prober";
import { resolveRoute } from "./resolve-route";
import { RouteIndex } from "./route-index";

export interface ApisixStoreOptions {
  /** The etcd source's name, which is also its watch's id. */
  name: string;
  /** With its trailing slash. */
  prefix: string;
  probe: boolean;
  prober: Pick<Prober, "reconcile" | "amend">;
}

interface Stored extends Location {
  identity: string;
  hash: string;
  /** The last valid value, which the gateway goes on using. */
  object?: ApisixObject;
  /** Set while the stored value is invalid. */
  fault?: { reason: string; definesUpstream: boolean };
}

/** Follows an APISIX prefix, and keeps the prober's upstreams equal to it. All maps are by path. */
export class ApisixStore implements Consumer<Buffer> {
  private readonly stored = new Map<string, Stored>();
  private readonly plans = new Map<string, UpstreamPlan>();
  private readonly index = new RouteIndex();
  private readonly owner: string;

  constructor(private readonly options: ApisixStoreOptions) {
    // A source may be named "static", which is the config file's owner name.
    this.owner = `etcd/${options.name}`;
  }

  replace(items: readonly Item<Buffer>[]): void {
    const { prefix, prober } = this.options;
    const listed = new Set(items.map((item) => item.key));
    const gone = [...this.stored.keys()]
      .map((path) => prefix + path)
      .filter((key) => !listed.has(key));
    this.replan([
      ...gone.flatMap((key) => this.delete(key)),
      ...items.flatMap((item) => this.put(item)),
    ]);
    prober.reconcile(this.owner, [...this.plans.values()]);
  }

  update(updates: readonly Update<Buffer>[]): void {
    const affected = this.replan(
      updates.flatMap((update) =>
        update.kind === "put" ? this.put(update.item) : this.delete(update.key),
      ),
    );
    this.options.prober.amend(
      this.owner,
      affected.flatMap((path) => this.plans.get(path) ?? []),
      affected.filter((path) => !this.plans.has(path)).map((path) => this.idOf(path)),
    );
  }

  /** Returns the path, if anything changed. */
  private put({ key, value, identity }: Item<Buffer>): string[] {
    const location = locate(key, this.options.prefix);
    if (!location) return [];
    const hash = createHash("sha256").update(value).digest("base64");
    // A key that was deleted and made again has no last valid value.
    const previous = this.stored.get(location.path);
    const kept = previous?.identity === identity ? previous : undefined;
    if (kept?.hash === hash) return [];

    const parsed = parseObject(location.kind, value);
    const content = parsed.valid
      ? { object: parsed.object }
      : { object: kept?.object, fault: parsed };
    this.stored.set(location.path, { ...location, identity, hash, ...content });
    return [location.path];
  }

  /** Returns the path, if anything changed. */
  private delete(key: string): string[] {
    const path = locate(key, this.options.prefix)?.path;
    return path !== undefined && this.stored.delete(path) ? [path] : [];
  }

  /** Plans again whatever the changed paths bear on, and returns those paths. */
  private replan(changed: string[]): string[] {
    const affected = new Set(changed);
    const rerouted = changed.flatMap((path) => [path, ...this.index.routesThrough(path)]);
    for (const route of new Set(rerouted)) {
      const before = this.index.linksOf(route).upstreams;
      this.link(route);
      for (const path of [...before, ...this.index.linksOf(route).upstreams]) affected.add(path);
    }
    for (const path of affected) {
      const plan = this.plan(path);
      if (plan) this.plans.set(path, plan);
      else this.plans.delete(path);
    }
    return [...affected];
  }

  private link(path: string): void {
    const stored = this.stored.get(path);
    const isRoute = stored?.kind === "routes" || stored?.kind === "stream_routes";
    const find = (other: string) => this.stored.get(other)?.object;
    const links = isRoute && stored.object ? resolveRoute(stored, stored.object, find) : undefined;
    this.index.set(path, links);
  }

  private plan(path: string): UpstreamPlan | undefined {
    const { object, fault } = this.stored.get(path) ?? {};
    if (!object?.upstream && !fault?.definesUpstream) return undefined;

    const routes = this.index.routesTo(path).sort();
    const involved = routes.flatMap((route) => [route, ...this.index.linksOf(route).through]);
    const origin = {
      watch: this.options.name,
      probe: this.options.probe,
      routes: routes.map((route) => this.describeRoute(route)),
      notes: [...new Set([path, ...involved])].flatMap((other) => this.faultNote(other)),
    };
    const id = this.idOf(path);
    if (!object?.upstream) return planUnreadable(id, origin);
    return planUpstream(id, { name: object.name, ...object.upstream }, origin);
  }

  private describeRoute(path: string): UpstreamSpec["routes"][number] {
    const route = this.stored.get(path)?.object;
    const uri = route?.uri ?? route?.uris?.[0];
    const label = route?.name ?? (uri && publicPath(uri));
    return { id: this.idOf(path), label, enabled: route?.status !== 0 };
  }

  private faultNote(path: string): string[] {
    const { object, fault } = this.stored.get(path) ?? {};
    if (!fault) return [];
    const consequence = object
      ? "The last valid value is still in use."
      : "No valid value has been seen, though a gateway may still hold one.";
    return [`${path} is invalid: ${fault.reason}. ${consequence}`];
  }

  private idOf(path: string): string {
    return `${this.options.name}/${path}`;
  }
}
