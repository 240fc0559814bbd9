import { isDeepStrictEqual } from "node:util";
import type { FindingSpec } from "@/lib/kinds/finding/finding";
import type { UpstreamSpec } from "@/lib/kinds/upstream/upstream";
import { finish, stepThrough, type Steps } from "@/lib/util/steps";
import { publicPath } from "@/server/probing/active-check";
import type { Definition } from "@/server/probing/plan-upstream";
import { ownerOf, type Prober } from "@/server/probing/prober";
import type { Reporter } from "@/server/recorder/reporter";
import { runGently } from "@/server/util/steps";
import { syncFindings } from "../sync-findings";
import type { Consumer, Item, Update } from "../watch/source";
import {
  holderOf,
  locate,
  parseObject,
  pluginChecksPath,
  splitEntries,
  type ApisixObject,
  type Content,
  type Parsed,
} from "./apisix-object";
import { configProblems, referencesOf, type StoredValue } from "./config-problems";
import { LinkIndex } from "./link-index";
import { isRefused } from "./rejections";
import { answeringOf, resolveRoute } from "./resolve-route";

export interface ApisixStoreOptions {
  /** The etcd source's name, which is also its watch's id. */
  name: string;
  /** With its trailing slash. */
  prefix: string;
  prober: Pick<Prober, "reconcile" | "amend">;
  reporter: Reporter;
  /** What the source held before a reload. The store goes on from it, and writes to it. */
  values?: StoredValues;
  /** A standalone gateway loads its file afresh each time, and so keeps no last valid value. */
  isStandalone?: boolean;
}

interface Stored extends StoredValue {
  identity: string;
  fingerprint?: string;
  hasVariables?: boolean;
  /** The value as it is now, and the last before it that a gateway took. */
  latest: Parsed;
  accepted?: Content;
}

export type StoredValues = Map<string, Stored>;

/** A global rule is a route for every request, since its traffic-split can send any of them anywhere. */
const ROUTING = ["routes", "stream_routes", "global_rules"];

type Route = UpstreamSpec["routes"][number];

/** Follows an APISIX prefix, and keeps upstreams and findings equal to it. All maps are by path. */
export class ApisixStore implements Consumer<Buffer> {
  private readonly stored: StoredValues;
  /** The paths that it started with, until the first list puts them in the indexes. */
  private readonly inherited: string[];
  private readonly definitions = new Map<string, Definition[]>();
  private readonly findings = new Map<string, FindingSpec[]>();
  /** From a route to the upstreams that can get its traffic. */
  private readonly traffic = new LinkIndex();
  /** Each route that has such upstreams, as they list it. */
  private readonly routes = new Map<string, Route>();
  /** From any object to the keys that it names by id. */
  private readonly references = new LinkIndex();
  private versions: readonly string[] = [];
  /** Before the first list, and while changes are being worked through: the paths that the versions have turned meanwhile. */
  private turned: string[] | undefined = [];

  constructor(private readonly options: ApisixStoreOptions) {
    this.stored = options.values ?? new Map<string, Stored>();
    this.inherited = [...this.stored.keys()];
  }

  replace(items: readonly Item<Buffer>[], shortcut?: readonly Update<Buffer>[]): Promise<void> {
    return runGently(shortcut ? this.follow(shortcut) : this.readAll(items));
  }

  update(updates: readonly Update<Buffer>[]): void {
    finish(this.follow(updates));
  }

  /** Which values a gateway refuses depends on its version. */
  setVersions(versions: readonly string[]): void {
    this.versions = versions;
    const inDoubt = [...this.stored.values()].filter(
      ({ latest }) => latest.valid && latest.rejection?.isOfKey,
    );
    for (const stored of inDoubt) this.stored.set(stored.path, this.judge(stored));
    const paths = inDoubt.map(({ path }) => path);
    if (this.turned) this.turned = this.turned.concat(paths);
    else finish(this.apply(paths));
  }

  private *follow(updates: readonly Update<Buffer>[]): Steps {
    const changed: string[] = [];
    this.turned ??= [];
    yield* stepThrough(updates, (update) =>
      changed.push(...(update.kind === "put" ? this.put(update.item) : this.delete(update.key))),
    );
    yield* this.apply(changed);
    this.catchUp();
  }

  private *readAll(items: readonly Item<Buffer>[]): Steps {
    const { name, prefix, prober } = this.options;
    const changed = this.inherited.splice(0);
    const gone = new Set(this.stored.keys());
    this.turned ??= [];
    yield* stepThrough(items, (item) => {
      gone.delete(item.key.slice(prefix.length));
      changed.push(...this.put(item));
    });
    yield* stepThrough(gone, (path) => changed.push(...this.delete(prefix + path)));
    yield* this.apply(changed);
    // This drops what only an earlier run knew of.
    prober.reconcile(ownerOf(name), [...this.definitions.values()].flat());
    this.catchUp();
  }

  private catchUp(): void {
    const paths = this.turned ?? [];
    this.turned = undefined;
    finish(this.apply(paths));
  }

  private *apply(changed: string[]): Steps {
    const { name, prober } = this.options;
    const affected = yield* this.relink(changed);
    yield* stepThrough(affected, (path) => {
      const before = this.definitions.get(path) ?? [];
      const after = this.define(path);
      const removed = before
        .map(({ id }) => id)
        .filter((id) => !after.some((each) => each.id === id));
      if (before.length + after.length > 0) prober.amend(ownerOf(name), after, removed);
    });
    yield* stepThrough(affected, (path) => this.inspect(path));
  }

  /** Returns the path, if anything changed. */
  private put({ key, value, identity, fingerprint }: Item<Buffer>): string[] {
    const location = locate(key, this.options.prefix);
    if (!location) return [];
    // A key that was deleted and made again has no last valid value.
    const previous = this.stored.get(location.path);
    const kept = previous?.identity === identity ? previous : undefined;
    if (fingerprint !== undefined && kept?.fingerprint === fingerprint) return [];

    const latest = parseObject(location.kind, value);
    const accepted = kept && !kept.fault && kept.latest.valid ? kept.latest : kept?.accepted;
    this.stored.set(
      location.path,
      this.judge({ ...location, identity, fingerprint, latest, accepted }),
    );
    return [location.path];
  }

  /** Works out which value is in use, and what is wrong with the latest. */
  private judge(value: Omit<Stored, "unknownKeys">): Stored {
    const { latest, accepted } = value;
    const using = (content: Content | undefined, fault?: Stored["fault"]): Stored => {
      const { object, unknownKeys = [], hasVariables } = content ?? {};
      return { ...value, object, unknownKeys, hasVariables, fault };
    };
    const rejection = latest.valid && latest.rejection;
    const refused = rejection && isRefused(rejection, this.versions) ? rejection : undefined;
    if (latest.valid && !refused) {
      // What came before holds secrets, and is needed only if the versions can turn the verdict.
      return { ...using(latest), accepted: rejection ? accepted : undefined };
    }
    const { reason, definesUpstream } = latest.valid
      ? { reason: refused?.reason ?? "", definesUpstream: true }
      : latest;
    const fault = { reason, definesUpstream };
    const readable = latest.valid ? latest : undefined;
    if (this.options.isStandalone) return using(undefined, { ...fault, fallback: "dropped" });
    if (accepted) return using(accepted, { ...fault, fallback: "last" });
    return using(readable, { ...fault, fallback: readable ? "itself" : "none" });
  }

  /** Returns the path, if anything changed. */
  private delete(key: string): string[] {
    const path = locate(key, this.options.prefix)?.path;
    return path !== undefined && this.stored.delete(path) ? [path] : [];
  }

  /** Brings the indexes up to date, and returns every path that the changed ones bear on. */
  private *relink(changed: string[]): Steps<Set<string>> {
    yield* stepThrough(changed, (path) => {
      const named = referencesOf(path, this.routingOf(path)).map(({ target }) => target);
      this.references.set(path, named);
    });
    const touched = new Set(changed);
    yield* stepThrough(changed, (path) =>
      this.references.to(path).forEach((by) => touched.add(by)),
    );
    const affected = new Set(touched);
    yield* stepThrough(touched, (path) => {
      for (const upstream of this.reroute(path)) affected.add(holderOf(upstream));
    });
    return affected;
  }

  /** Returns the upstreams whose list of routes changes. One may have thousands. */
  private reroute(path: string): string[] {
    const before = this.traffic.from(path);
    const after = this.destinationsOf(path);
    const route = after.length > 0 ? this.describeRoute(path) : undefined;
    if (isDeepStrictEqual([before, this.routes.get(path)], [after, route])) return [];
    this.traffic.set(path, after);
    if (route) this.routes.set(path, route);
    else this.routes.delete(path);
    return [...before, ...after];
  }

  private destinationsOf(path: string): string[] {
    const stored = this.stored.get(path);
    const isRoute = stored !== undefined && ROUTING.includes(stored.kind);
    const route = isRoute && this.routingOf(path);
    return route ? resolveRoute(stored, route, (other) => this.routingOf(other)) : [];
  }

  /**
   * With no valid value, where it was meant to send traffic. A gateway may hold an older value, or
   * take what we cannot read, so its upstream must not pass for unused.
   */
  private routingOf(path: string): ApisixObject | undefined {
    const { object, latest } = this.stored.get(path) ?? {};
    return object ?? (latest?.valid ? latest.object : latest?.outline);
  }

  /** Reads again the upstreams that a key holds. */
  private define(path: string): Definition[] {
    const { object, fault, hasVariables } = this.stored.get(path) ?? {};
    const held = { holderLabels: object?.labels };
    const found: Definition[] = splitEntries(path, object).flatMap(({ path, upstream }) =>
      upstream ? { ...this.originOf(path), ...held, upstream, inSplit: true } : [],
    );
    if (object?.upstream) {
      found.unshift({
        ...this.originOf(path),
        ...held,
        upstream: { name: object.name, ...object.upstream },
        opaque: hasVariables ? "variables" : undefined,
        hasPluginConfig: object.plugin_config_id !== undefined,
      });
    } else if (!object && fault?.definesUpstream) {
      found.push(this.originOf(path));
    }
    if (object?.plugins?.hasChecks) {
      found.push({ ...this.originOf(pluginChecksPath(path)), opaque: "plugin" });
    }
    if (found.length > 0) this.definitions.set(path, found);
    else this.definitions.delete(path);
    return found;
  }

  private originOf(path: string): Definition {
    const routes = this.traffic.to(path).sort();
    return {
      id: this.idOf(path),
      watch: this.options.name,
      routes: routes.flatMap((route) => this.routes.get(route) ?? []),
    };
  }

  private describeRoute(path: string): Route {
    const route = this.routingOf(path);
    const service = this.routingOf(`services/${route?.service_id ?? ""}`);
    const uris = [route?.uri ?? [], route?.uris ?? []].flat().map(publicPath);
    const hosts = route?.host ?? route?.hosts ?? route?.sni ?? service?.hosts ?? [];
    const label = route?.name ?? uris[0];
    const matches = [uris, hosts].flat().filter((each) => each !== label);
    const find = (other: string) => this.routingOf(other);
    const mayAnswer = route && answeringOf(route, find).includes("perhaps");
    return {
      ...{ id: this.idOf(path), label, enabled: route?.status !== 0 },
      ...(matches.length > 0 && { matches }),
      ...(mayAnswer && { mayAnswer }),
    };
  }

  private inspect(path: string): void {
    const { name: source, prefix, reporter } = this.options;
    const stored = this.stored.get(path);
    const problems = stored ? configProblems(stored, (other) => this.stored.has(other)) : [];
    const object = this.idOf(path);
    const found = problems.map(({ kind, message }) => ({
      id: `${kind}:${object}`,
      kind,
      source,
      object,
      key: prefix + path,
      message,
    }));
    syncFindings(reporter, this.findings.get(path) ?? [], found);
    if (found.length > 0) this.findings.set(path, found);
    else this.findings.delete(path);
  }

  private idOf(path: string): string {
    return `${this.options.name}/${path}`;
  }
}
