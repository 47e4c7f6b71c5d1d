/** What the reader should see first: each refusal with its cause and its fixes, and the warnings. */
import type { Advice, Diagnosis, Finding } from '../data.js';
import { button, type Child, copyButton, el, sign, status, withCode } from './dom.js';
import type { Lens } from './lens.js';
import { foldedOf, listing, ShortList } from './lists.js';

export interface Actions {
  readonly goTo?: (frame: number) => void;
  /** What stands beside the fix of a pod that has this index: in the playground, a button that applies it. */
  readonly besideFix?: ((pod: string, index: number) => Child) | undefined;
  readonly belowCommand?: Child;
}

const codeOf = (text: string): HTMLElement =>
  el(
    'div',
    'command',
    el('pre', '', text),
    copyButton(() => `${text}\n`),
  );

function adviceOf({ steps, result, displaces }: Advice, beside: Child): HTMLElement {
  const words = steps.map(({ text, how }) => el('p', '', text, how !== '' && [' ', el('code', 'how', how)]));
  return el('li', 'fix', el('div', '', words, el('p', '', status(displaces ? 'doubtful' : 'good', result))), beside);
}

function diagnosisOf({ pod, causes, tables, promise, fixes }: Diagnosis, isShared: boolean, actions: Actions): Child {
  return el(
    'div',
    'diagnosis',
    causes.length > 0 && el('h3', '', isShared ? `Why, for ${pod}` : 'Why'),
    causes.map((cause) => el('p', '', withCode(cause))),
    el(
      'div',
      'evidence',
      tables.map((table) => el('div', '', el('h4', '', table.title), listing(table))),
    ),
    fixes.length > 0 && el('h3', '', 'Fixes'),
    el('p', 'muted', promise),
    el(
      'ol',
      '',
      fixes.map((fix, index) => adviceOf(fix, actions.besideFix?.(pod, index))),
    ),
  );
}

export function findingList(findings: readonly Finding[], lens: Lens, actions: Actions = {}): Child {
  const { goTo } = actions;
  const first = findings.find(({ diagnosis }) => diagnosis);
  const draw = (finding: Finding): HTMLElement => {
    const { tone, title, lines, code, who, diagnosis, frame } = finding;
    const heading = frame !== undefined && goTo ? button('link', title, () => goTo(frame)) : title;
    const why =
      diagnosis &&
      el(
        'details',
        { open: finding === first ? '' : undefined },
        el('summary', '', 'Cause and fixes'),
        diagnosisOf(diagnosis, who !== undefined, actions),
      );
    const words = lines.map((line) => el('p', line.startsWith(' ') ? 'aligned' : '', withCode(line)));
    return el(
      'li',
      tone,
      sign(tone),
      el('div', '', el('b', '', heading), words, code && codeOf(code.join('\n')), who && foldedOf(who), why),
    );
  };
  const list = new ShortList(el('ul', 'findings'), 5, lens).show(findings, draw);
  return findings.length > 0 && el('div', 'card', list.body, list.more);
}
