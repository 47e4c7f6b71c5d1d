import { obtain } from '../util/memo.js';

const NOTHING: ReadonlySet<never> = new Set();

/** Items by node, in the order of adding. They are sorted into place only when some node's are asked for, which many runs never do. */
export class ByNode<Item extends { readonly node: number }> {
  private readonly filed = new Map<number, Set<Item>>();
  private readonly unfiled: Item[] = [];

  add(item: Item): void {
    this.unfiled.push(item);
  }

  delete(item: Item): void {
    this.sets().get(item.node)?.delete(item);
  }

  on(node: number): ReadonlySet<Item> {
    return this.sets().get(node) ?? NOTHING;
  }

  /** Removes the node's items, and returns them. */
  take(node: number): ReadonlySet<Item> {
    const items = this.on(node);
    this.filed.delete(node);
    return items;
  }

  private sets(): Map<number, Set<Item>> {
    for (const item of this.unfiled) obtain(this.filed, item.node, () => new Set()).add(item);
    this.unfiled.length = 0;
    return this.filed;
  }
}
