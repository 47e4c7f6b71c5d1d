/** Wide, since every node is added and few are taken out. */
const CHILDREN = 16;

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
    return this.ranks[this.nodes[slot] as number] as number;
  }

  private settle(node: number, slot: number): void {
    this.nodes[slot] = node;
    this.slots[node] = slot;
  }

  /** Moves the gap at `slot` up to where `node` belongs. */
  private rise(node: number, slot: number): number {
    const rank = this.ranks[node] as number;
    let gap = slot;
    while (gap > 0) {
      const parent = ((gap - 1) / CHILDREN) | 0;
      if (this.rankAt(parent) > rank) break;
      this.settle(this.nodes[parent] as number, gap);
      gap = parent;
    }
    return gap;
  }

  private sink(node: number, slot: number): number {
    for (let gap = slot; ; ) {
      let best = gap;
      let highest = this.ranks[node] as number;
      const end = Math.min(this.size, CHILDREN * (gap + 1) + 1);
      for (let child = CHILDREN * gap + 1; child < end; child++) {
        const rank = this.rankAt(child);
        if (rank < highest) continue;
        best = child;
        highest = rank;
      }
      if (best === gap) return gap;
      this.settle(this.nodes[best] as number, gap);
      gap = best;
    }
  }
}
