/** Three ways not to store a thing twice. Things are equal if their JSON is. */
import type { Change } from './data.js';

/** Numbers each distinct item. */
export class Catalogue<Item> {
  readonly items: Item[] = [];
  private readonly ids = new Map<string, number>();

  /** `complete` adds what follows from the item, and runs only for a new one. */
  idOf(item: Item, complete?: (item: Item) => Item): number {
    const key = typeof item === 'string' ? item : JSON.stringify(item);
    const id = this.ids.get(key) ?? this.items.push(complete?.(item) ?? item) - 1;
    this.ids.set(key, id);
    return id;
  }
}

/** Tells how a table differs from the last time. */
export class Ledger<Entry> {
  private entries = new Map<number, Entry>();

  update(now: readonly (readonly [key: number, entry: Entry])[]): Change<Entry>[] {
    const before = this.entries;
    this.entries = new Map(now);
    const differs = (old: Entry | undefined, entry: Entry): boolean =>
      old !== entry && JSON.stringify(old) !== JSON.stringify(entry);
    const gone = [...before.keys()].filter((key) => !this.entries.has(key));
    return [
      ...now.filter(([key, entry]) => differs(before.get(key), entry)),
      ...gone.map((key) => [key, null] as const),
    ];
  }
}

/** Passes a named value on only if it differs from the last time. */
export class Watch {
  private readonly texts = new Map<string, string>();

  changed<Value>(name: string, value: Value): Value | undefined {
    const [last, text] = [this.texts.get(name), JSON.stringify(value)];
    this.texts.set(name, text);
    return text === last ? undefined : value;
  }
}
