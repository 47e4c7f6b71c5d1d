/** Per-pod state that forks for free: every change makes a new table and leaves the old one as it was. */

/** A lookup walks at most this many changes before it reaches the map. */
const MAX_CHANGES = 8;

interface Change<Value> {
  readonly uid: string;
  readonly value: Value | undefined;
  readonly earlier: Change<Value> | undefined;
  readonly count: number;
}

/** An immutable map from pod UID: a shared map, and a short chain of the changes made since. */
export class PodTable<Value> {
  private constructor(
    private base: ReadonlyMap<string, Value>,
    private latest: Change<Value> | undefined,
  ) {}

  static of<Value>(entries: Iterable<readonly [string, Value]> = []): PodTable<Value> {
    return new PodTable(new Map(entries), undefined);
  }

  get(uid: string): Value | undefined {
    for (let change = this.latest; change; change = change.earlier) {
      if (change.uid === uid) return change.value;
    }
    return this.base.get(uid);
  }

  /** `undefined` removes the pod. */
  with(uid: string, value: Value | undefined): PodTable<Value> {
    if (this.latest?.count === MAX_CHANGES) this.fold();
    const earlier = this.latest;
    return new PodTable(this.base, { uid, value, earlier, count: (earlier?.count ?? 0) + 1 });
  }

  all(): ReadonlyMap<string, Value> {
    if (this.latest) this.fold();
    return this.base;
  }

  /** Folds the changes into a new map. The content stays the same, so sharers of this table gain by it too. */
  private fold(): void {
    const changes: Change<Value>[] = [];
    for (let change = this.latest; change; change = change.earlier) changes.push(change);
    const base = new Map(this.base);
    for (const { uid, value } of changes.reverse()) {
      if (value === undefined) base.delete(uid);
      else base.set(uid, value);
    }
    this.base = base;
    this.latest = undefined;
  }
}

/** What one container holds. */
export interface Entry<Held> {
  readonly container: string;
  readonly held: Held;
}

/** What one pod holds in the CPU or the memory manager. */
export interface Holdings<Held> {
  readonly entries: readonly Entry<Held>[];
  readonly bubble: Held | undefined;
}

export function heldBy<Held>(holdings: Holdings<Held> | undefined, container: string): Held | undefined {
  if (holdings) for (const entry of holdings.entries) if (entry.container === container) return entry.held;
  return undefined;
}
