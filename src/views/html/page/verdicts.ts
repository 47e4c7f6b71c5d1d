/** Findings, tables and each pod's verdict. */
import { podOwner } from '../../../model/owner.js';
import type { Finding, PodRow, Table } from '../data.js';
import { button, type Child, cells, el, fill, ShortList, section, sign, status, tableOf } from './dom.js';
import { barOf } from './marks.js';
import { inOrder, type Playback, type Reveal } from './playback.js';

/** Plain text where there is no such cgroup. */
export const ownerLink = (playback: Playback, owner: string, text: string, reveal: Reveal): Child =>
  playback.cgroupOf(owner) === undefined ? text : button('link', text, () => reveal(owner));

export function findingList(findings: readonly Finding[], goTo?: (frame: number) => void): Child {
  const list = new ShortList(el('ul', 'findings'), 5).show(findings, ({ tone, title, lines, frame }) => {
    const heading = frame !== undefined && goTo ? button('link', title, () => goTo(frame)) : title;
    return el(
      'li',
      tone,
      sign(tone),
      el(
        'div',
        '',
        el('b', '', heading),
        lines.map((line) => el('p', '', line)),
      ),
    );
  });
  return findings.length > 0 && el('div', 'card', list.body, list.more);
}

export function tableSection({ title, header, rows, note }: Table): Child {
  const list = new ShortList(el('tbody'), 12).show(rows, (row) => cells(...row));
  const card = el('div', 'card listing', tableOf(header, list.body), list.more);
  return rows.length > 0 && section(title, card, note !== undefined && el('p', 'note', note));
}

export function podsSection(playback: Playback, reveal: Reveal): HTMLElement {
  const [list, shares] = [new ShortList(el('tbody'), 8), el('div', 'card padded shares')];
  const header = ['Pod', 'Verdict', 'QoS class', 'CPU request / limit', 'Memory request / limit'];
  const rowOf = ([id, { outcome, tone, qosClass, cpu, memory, note }]: [number, PodRow]): Child => {
    const name = playback.nameOf(id);
    const verdict = [status(tone, outcome), note !== '' && el('div', 'muted small', note)];
    return cells(ownerLink(playback, podOwner(name), name, reveal), verdict, qosClass, cpu, memory);
  };
  const none = el('p', 'empty', 'There are no pods on the node.');
  playback.follow(() => {
    const bars = playback.latest('shares') ?? [];
    const runs = ([, { tone }]: [number, PodRow]): number => Number(tone === 'good');
    list.show(
      inOrder(playback.pods).sort((a, b) => runs(a) - runs(b)),
      rowOf,
    );
    none.hidden = playback.pods.size > 0;
    fill(shares, el('h3', '', 'Requested of allocatable'), bars.map(barOf)).hidden = bars.length === 0;
  });
  return section('Pods', el('div', 'pods', el('div', 'card', tableOf(header, list.body), none, list.more), shares));
}
