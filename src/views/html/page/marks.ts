/** A pod's letter and colour, and bars made of them. */
import type { Bar } from '../data.js';
import { el, styled } from './dom.js';

/** Red is kept for waste. */
const HUES = [250, 155, 80, 310, 200, 120, 345, 280];

/** A to Z, then AA. */
const letterOf = (mark: number): string =>
  (mark >= 26 ? letterOf(Math.floor(mark / 26) - 1) : '') + String.fromCharCode(65 + (mark % 26));

export const tinted = <Target extends HTMLElement>(target: Target, mark: number | undefined): Target =>
  mark === undefined ? target : styled(target, '--hue', HUES[mark % HUES.length] ?? 0);

/** What is written on a CPU, so that colour is never the only sign. */
export function symbolOf(use: string, mark: number | undefined): string {
  if (use === 'wasted' || use === 'leaked') return '!';
  if (use === 'reserved') return '#';
  if (mark === undefined) return '';
  return use === 'pool' ? letterOf(mark).toLowerCase() : letterOf(mark);
}

export const chip = (use: string, mark?: number): HTMLElement =>
  tinted(el('span', { class: `chip ${use}`, 'aria-hidden': true }, symbolOf(use, mark)), mark);

export function barOf({ title, text, total, parts }: Bar): HTMLElement {
  const drawn = parts.map(({ amount, title, mark, wasted }) => {
    const use = wasted ? 'wasted' : mark === undefined ? 'held' : 'exclusive';
    const part = el('span', { class: `part ${use}`, title }, el('span', '', symbolOf(use, mark)));
    return styled(tinted(part, mark), 'width', `${(100 * amount) / total}%`);
  });
  const label = parts.map((part) => part.title).join('; ') || 'nothing held';
  return el(
    'div',
    'meter',
    el('div', 'meter-text', el('span', '', title), el('span', 'muted', text)),
    // Most machines have huge pages that no pod uses, and those need no bar.
    (parts.length > 0 || !title.startsWith('hugepages-')) &&
      el('div', { class: 'bar', role: 'img', 'aria-label': label }, drawn),
  );
}
