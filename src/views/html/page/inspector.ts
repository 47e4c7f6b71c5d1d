/** One cgroup's files. Each opens to show how its value came about. */

import { ownerTitle } from '../../../model/owner.js';
import { shownText } from '../../file-values.js';
import type { Reason, Value } from '../data.js';
import { type Child, el, fill } from './dom.js';
import type { Lens } from './lens.js';
import { ShortList } from './lists.js';
import type { Playback } from './playback.js';

const wasText = ({ text = '', meaning }: Value): string =>
  `was ${shownText(text)}${meaning ? ` (${meaning.split(':')[0]})` : ''}`;

export class Inspector {
  readonly element = el('div', { class: 'inspector', role: 'region', 'aria-label': 'Files of the chosen cgroup' });

  constructor(
    private readonly playback: Playback,
    private readonly lens: Lens,
  ) {}

  show(owner: number | undefined): void {
    const { cgroups, values, marks } = this.playback;
    const place = owner === undefined ? undefined : cgroups.get(owner);
    if (owner === undefined || !place) {
      fill(this.element, el('p', 'empty', 'Choose a cgroup to see its files.'));
      return;
    }
    const before = marks?.replaced.get(owner);
    const fields = [...(values.get(owner)?.values() ?? [])].filter(({ text }) => text !== undefined);
    const rows = (untouched: boolean): HTMLElement[] =>
      fields
        .filter(({ field, isDefault }) => (isDefault && !before?.has(field)) === untouched)
        .map((value) => this.row(value, before?.get(value.field)));
    const defaults = rows(true);
    fill(
      this.element,
      el('h3', '', ownerTitle(this.playback.nameOf(owner))),
      el('code', 'path', place.path),
      rows(false),
      defaults.length > 0 && [el('h4', '', "At the kernel's default"), defaults],
    );
  }

  private row({ field, text = '', meaning, reason }: Value, before: Value | undefined): HTMLElement {
    const shown = el(
      'span',
      'value',
      el('code', '', shownText(text)),
      el('span', 'muted', meaning),
      before !== undefined && el('span', 'badge', wasText(before)),
    );
    const details = el('details', { 'data-field': field }, el('summary', '', el('code', '', field), shown));
    const explain = (): void => {
      if (details.childElementCount === 1) details.append(el('div', 'why', this.why(reason)));
    };
    details.open = this.lens.fields.has(field);
    if (details.open) explain();
    details.firstElementChild?.addEventListener('click', () => {
      if (details.open) this.lens.fields.delete(field);
      else this.lens.fields.add(field);
      explain();
    });
    return details;
  }

  private why(id: number | undefined): Child {
    const reason = id === undefined ? undefined : this.playback.history.reasons[id];
    if (!reason) return el('p', '', "Nothing writes this file, so it keeps the kernel's default.");
    const { value, how, origin } = reason;
    const head = el('p', '', value === '' ? 'Not written' : el('b', '', value), how && ` ${how}`, this.origin(origin));
    return [head, this.operands(reason)];
  }

  private origin(origin: string | undefined): Child {
    return origin !== undefined && el('span', 'origin', ` · ${origin}`);
  }

  private operands({ from }: Reason): Child {
    if (from.length === 0) return false;
    const reasons = from.flatMap((id) => this.playback.history.reasons[id] ?? []);
    const list = new ShortList(el('ul'), 12).show(reasons, (reason) => {
      const { label, value, how, origin } = reason;
      return el(
        'li',
        '',
        label && `${label}: `,
        el('b', '', value),
        how && ` ${how}`,
        this.origin(origin),
        this.operands(reason),
      );
    });
    return [list.body, !list.more.hidden && list.more];
  }
}
