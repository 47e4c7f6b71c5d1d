/** Lists and tables that are short on a screen, whole on paper, and narrowed by the filter. */
import type { Folded, Table } from '../data.js';
import { button, type Child, el, fill, section } from './dom.js';
import type { Lens } from './lens.js';

/** With a space between the parts, which `textContent` runs together. */
const wordsOf = (node: Node): string =>
  node.nodeValue ?? Array.from(node.childNodes, (child) => wordsOf(child)).join(' ');

/** A list that shows its first items, and more on request. It stays as long when it is shown again. */
export class ShortList {
  readonly more = button('more', '', () => {
    this.limit = 5 * this.limit + 200;
    this.redraw();
    this.body.tabIndex = -1;
    if (this.more.hidden) this.body.focus({ preventScroll: true });
  });
  private redraw = (): void => {};

  constructor(
    readonly body: HTMLElement,
    private limit: number,
    private readonly lens?: Lens,
  ) {
    lens?.follow(() => this.redraw());
  }

  /** `also` gives words by which the filter finds an item, beside those that are drawn. */
  show<Item>(items: readonly Item[], draw: (item: Item) => HTMLElement, also?: (item: Item) => string): this {
    const { lens, body, more } = this;
    this.redraw = () => {
      const found = lens?.isFiltering
        ? items.filter((item) => lens.matches(`${wordsOf(draw(item))} ${also?.(item) ?? ''}`))
        : items;
      const limit = lens?.isPrinting ? found.length : this.limit;
      fill(body, found.slice(0, limit).map(draw));
      body.toggleAttribute('data-none-found', found.length === 0 && items.length > 0);
      more.hidden = found.length <= limit;
      more.textContent = `Show more (${found.length - limit} left)`;
    };
    this.redraw();
    return this;
  }
}

export const foldedOf = ({ text, all }: Folded): HTMLElement =>
  el('details', 'folded', el('summary', '', text), el('p', '', all.join(', ')));

/** On a phone each row becomes a block, and each cell shows its column's title. */
export const rowOf = (header: readonly string[], ...contents: Child[]): HTMLElement =>
  el(
    'tr',
    '',
    contents.map((cell, column) => el('td', { 'data-title': header[column] || undefined }, cell)),
  );

export function tableOf(header: readonly string[], body: HTMLElement): HTMLElement {
  const titles = header.map((title) => el('th', { scope: 'col' }, title));
  return el('table', '', header.length > 0 && el('thead', '', el('tr', '', titles)), body);
}

export function listing({ header, rows }: Table, lens?: Lens): Child {
  const list = new ShortList(el('tbody'), 12, lens).show(rows, (row) =>
    rowOf(header, ...row.map((cell) => (typeof cell === 'string' ? cell : foldedOf(cell)))),
  );
  return [tableOf(header, list.body), list.more];
}

export const tableSection = (table: Table, lens: Lens): Child =>
  table.rows.length > 0 &&
  section(
    table.title,
    el('div', 'card listing', listing(table, lens)),
    table.note !== undefined && el('p', 'note', table.note),
  );
