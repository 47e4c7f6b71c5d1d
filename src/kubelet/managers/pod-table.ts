/** Per-pod state that forks for free: every change makes a new table and leaves the old one as it was. */

/** The end of a UID as a number. It tells most apart, and is far quicker to compare than text. */
const tagOf = (uid: string): number => (uid.charCodeAt(uid.length - 1) << 8) ^ uid.charCodeAt(uid.length - 2);
const NO_TAG = -1;

/**
 * An immutable map from pod UID. A node has few pods and mostly asks about the newest, so a table is that pod's row and
 * the table of the earlier ones, down to one with no row.
 */
export class PodTable<Value> {
  /** The UID that was last looked for in vain. A pod that arrives is looked for several times, each to the list's end. */
  private absent: string | undefined = undefined;

  private constructor(
    private readonly uid: string,
    private readonly tag: number,
    private readonly value: Value | undefined,
    /** Set only while the table is being made. */
    private earlier: PodTable<Value> | undefined,
  ) {}

  static of<Value>(entries: Iterable<readonly [string, Value]> = []): PodTable<Value> {
    let table = new PodTable<Value>('', NO_TAG, undefined, undefined);
    for (const [uid, value] of new Map(entries)) table = new PodTable(uid, tagOf(uid), value, table);
    return table;
  }

  get(uid: string): Value | undefined {
    return uid === this.absent ? undefined : this.rowOf(uid)?.value;
  }

  /** `undefined` removes the pod. */
  with(uid: string, value: Value | undefined): PodTable<Value> {
    const old = uid === this.absent ? undefined : this.rowOf(uid);
    const earlier = old?.earlier ?? this;
    const table = value === undefined ? earlier : new PodTable(uid, tagOf(uid), value, earlier);
    return old === undefined ? table : this.copyDownTo(old, table);
  }

  /** In the order in which they came. */
  all(): ReadonlyMap<string, Value> {
    const entries: [string, Value][] = [];
    this.forEach((value, uid) => void entries.push([uid, value]));
    return new Map(entries.reverse());
  }

  /** From the newest back. */
  forEach(visit: (value: Value, uid: string) => void): void {
    for (let row: PodTable<Value> = this; row.earlier; row = row.earlier) visit(row.value as Value, row.uid);
  }

  private rowOf(uid: string): PodTable<Value> | undefined {
    const tag = tagOf(uid);
    let row: PodTable<Value> | undefined = this;
    while (row !== undefined && (row.tag !== tag || row.uid !== uid)) row = row.earlier;
    if (row === undefined) this.absent = uid;
    return row;
  }

  /** The rows that are newer than `old`, followed by `tail`. */
  private copyDownTo(old: PodTable<Value>, tail: PodTable<Value>): PodTable<Value> {
    let first = tail;
    let last: PodTable<Value> | undefined;
    for (let row: PodTable<Value> = this; row !== old && row.earlier !== undefined; row = row.earlier) {
      const copy = new PodTable(row.uid, row.tag, row.value, tail);
      if (last === undefined) first = copy;
      else last.earlier = copy;
      last = copy;
    }
    return first;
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
