/** Builds elements. Strings only ever become text nodes or attribute values, so no name can turn into markup. */
import type { Tone } from '../../outcome.js';

export type Child = Node | string | false | undefined | readonly Child[];
type Attributes = Readonly<Record<string, string | number | boolean | undefined>>;

function append(parent: Element, child: Child): void {
  if (child instanceof Node || (typeof child === 'string' && child !== '')) parent.append(child);
  else if (Array.isArray(child)) for (const each of child) append(parent, each);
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

/** Sentences in which backticks mark code. */
export const withCode = (text: string): Child =>
  text.split('`').map((part, index) => (index % 2 ? el('code', '', part) : part));

export function copyButton(text: () => string): HTMLElement {
  const made = button({ class: 'copy', 'aria-live': 'polite' }, 'Copy', async () => {
    made.textContent = await navigator.clipboard.writeText(text()).then(
      () => 'Copied',
      () => 'Not allowed',
    );
    setTimeout(() => fill(made, 'Copy'), 1500);
  });
  return made;
}

export function themeButton(): HTMLElement {
  let dark = matchMedia('(prefers-color-scheme: dark)').matches;
  const label = (): string => (dark ? 'Light theme' : 'Dark theme');
  const made = button('', label(), () => {
    dark = !dark;
    document.documentElement.style.colorScheme = dark ? 'dark' : 'light';
    made.textContent = label();
  });
  return made;
}
