/** Nodes ordered by a rank, highest first. The heaps of one ranking share their columns: a node is in at most one. */
export class NodeHeap {
  size = 0;
  private nodes: Int32Array;

  constructor(
    /** By node. It must not change while the node is in a heap. */
    private readonly ranks: Int32Array,
    /** By node: its place in whichever heap holds it. */
    private readonly slots: Int32Array,
    capacity: number,
  ) {
    this.nodes = new Int32Array(capacity);
  }

  /** The best node, if there is any. */
  get node(): number {
    return this.nodes[0] ?? 0;
  }

  add(node: number): void {
    if (this.size === this.nodes.length) {
      const larger = new Int32Array(4 * this.size);
      larger.set(this.nodes);
      this.nodes = larger;
    }
    this.settle(node, this.rise(node, this.size++));
  }

  remove(node: number): void {
    const last = this.nodes[--this.size] ?? node;
    if (last !== node) this.settle(last, this.sink(last, this.rise(last, this.slots[node] ?? 0)));
  }

  private rankAt(slot: number): number {
    return this.ranks[this.nodes[slot] ?? 0] ?? 0;
  }

  private settle(node: number, slot: number): void {
    this.nodes[slot] = node;
    this.slots[node] = slot;
  }

  /** Moves the gap at `slot` up to where `node` belongs. */
  private rise(node: number, slot: number): number {
    const rank = this.ranks[node] ?? 0;
    let gap = slot;
    for (let parent = (gap - 1) >> 1; gap > 0 && this.rankAt(parent) < rank; parent = (gap - 1) >> 1) {
      this.settle(this.nodes[parent] ?? 0, gap);
      gap = parent;
    }
    return gap;
  }

  private sink(node: number, slot: number): number {
    const rank = this.ranks[node] ?? 0;
    let gap = slot;
    for (let left = 2 * gap + 1; left < this.size; left = 2 * gap + 1) {
      const child = left + 1 < this.size && this.rankAt(left + 1) > this.rankAt(left) ? left + 1 : left;
      if (this.rankAt(child) < rank) break;
      this.settle(this.nodes[child] ?? 0, gap);
      gap = child;
    }
    return gap;
  }
}
