/** Builds elements. Strings only ever become text nodes or attribute values, so no name can turn into markup. */
import type { Tone } from '../../outcome.js';

export type Child = Node | string | false | undefined | readonly Child[];
type Attributes = Readonly<Record<string, string | number | boolean | undefined>>;

function append(parent: Element, child: Child): void {
  if (typeof child === 'string' || child instanceof Node) parent.append(child);
  else if (child) for (const each of child) append(parent, each);
}

export function fill<Parent extends Element>(parent: Parent, ...children: Child[]): Parent {
  parent.replaceChildren();
  append(parent, children);
  return parent;
}

export function withAttributes<Target extends Element>(target: Target, attributes: Attributes): Target {
  for (const [name, value] of Object.entries(attributes))
    if (value !== undefined) target.setAttribute(name, `${value}`);
  return target;
}

/** A string in place of the attributes is the class. */
export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes | string = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const named = typeof attributes === 'string' ? { class: attributes || undefined } : attributes;
  return fill(withAttributes(document.createElement(tag), named), ...children);
}

/** The page's policy forbids `style` attributes, but not this. */
export function styled<Target extends HTMLElement>(target: Target, name: string, value: string | number): Target {
  target.style.setProperty(name, `${value}`);
  return target;
}

export function button(attributes: Attributes | string, label: Child, act: () => void): HTMLButtonElement {
  const made = el('button', attributes, label);
  made.addEventListener('click', act);
  return made;
}

const SIGNS: Readonly<Record<Tone, string>> = { good: '✓', doubtful: '!', bad: '✕' };

export const sign = (tone: Tone): HTMLElement =>
  el('span', { class: `sign ${tone}`, 'aria-hidden': true }, SIGNS[tone]);

export const status = (tone: Tone, text: string): HTMLElement => el('span', `status ${tone}`, sign(tone), text);

export const section = (title: string, ...children: Child[]): HTMLElement =>
  el('section', { 'aria-label': title }, el('h2', '', title), children);

export const cells = (...contents: Child[]): HTMLElement =>
  el(
    'tr',
    '',
    contents.map((cell) => el('td', '', cell)),
  );

export function tableOf(header: readonly string[], body: HTMLElement): HTMLElement {
  const head = el(
    'thead',
    '',
    el(
      'tr',
      '',
      header.map((title) => el('th', { scope: 'col' }, title)),
    ),
  );
  return el('div', 'scroll', el('table', '', head, body));
}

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
  ) {}

  show<Item>(items: readonly Item[], draw: (item: Item) => Child): this {
    this.redraw = () => {
      fill(this.body, items.slice(0, this.limit).map(draw));
      this.more.hidden = items.length <= this.limit;
      this.more.textContent = `Show more (${items.length - this.limit} left)`;
    };
    this.redraw();
    return this;
  }
}
