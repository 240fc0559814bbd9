/** Links between paths, readable from either end. It lets one change touch only what it affects. */
export class LinkIndex {
  private readonly forward = new Map<string, readonly string[]>();
  private readonly backward = new Map<string, Set<string>>();

  from(path: string): readonly string[] {
    return this.forward.get(path) ?? [];
  }

  to(path: string): string[] {
    return [...(this.backward.get(path) ?? [])];
  }

  set(path: string, targets: readonly string[]): void {
    for (const target of this.from(path)) {
      this.backward.get(target)?.delete(path);
      if (this.backward.get(target)?.size === 0) this.backward.delete(target);
    }
    for (const target of targets) {
      this.backward.set(target, (this.backward.get(target) ?? new Set<string>()).add(path));
    }
    if (targets.length > 0) this.forward.set(path, targets);
    else this.forward.delete(path);
  }
}
