/** The right side: the answer, or what is wrong with the input above the last answer. */
import type { Diagnostic } from '../../model/diagnostic.js';
import type { TextFile } from '../../model/files.js';
import { type Location, printLocation } from '../../model/source.js';
import type { Fix } from '../../questions/explain/fixes/fix.js';
import { button, type Child, el, fill, sign, withCode } from '../../views/html/page/dom.js';
import { Sheet } from '../../views/html/page/sheet.js';
import type { Answer } from '../engine/answer.js';

const MAX_PROBLEMS_SHOWN = 5;

interface Requests {
  readonly apply: (pod: string, fix: Fix) => void;
  readonly json: () => Promise<string>;
  readonly wayTo: (location: Location) => (() => void) | undefined;
}

function save({ name, text }: TextFile): void {
  const href = URL.createObjectURL(new Blob([text]));
  el('a', { href, download: name }).click();
  URL.revokeObjectURL(href);
}

export class Result {
  readonly sheet = new Sheet(() => {});
  private readonly notice = el('div', { class: 'notice', role: 'status' });
  private readonly problems = el('ul', { class: 'card findings problems', role: 'alert', hidden: '' });
  /** Keeps the verdict in sight of a screen reader, and of a phone that shows the editors. */
  private readonly brief = button({ class: 'brief', 'aria-live': 'polite' }, '', () => this.element.scrollIntoView());
  readonly element = el('div', 'result', this.notice, this.problems, this.sheet.element, this.brief);

  constructor(private readonly requests: Requests) {}

  /** Until the next call. */
  tell(...words: Child[]): void {
    fill(this.notice, words);
  }

  show({ page, diagnostics, files, fixes }: Answer): void {
    const { apply, json } = this.requests;
    if (!page) {
      this.refuse(diagnostics);
      return;
    }
    this.setStale(false);
    const besideFix = (pod: string, index: number): Child => {
      const fix = fixes.get(pod)?.[index];
      return fix && button('primary', 'Apply', () => apply(pod, fix));
    };
    const links = [
      ...files.map((file) => button('link', file.name, () => save(file))),
      button('link', 'answer.json', async () => save({ name: 'answer.json', text: await json() })),
    ];
    this.sheet.show(page, { besideFix, belowCommand: el('p', 'downloads', 'Save', links) });
    fill(this.brief, sign(page.tone), page.headline);
  }

  refuse(problems: readonly Pick<Diagnostic, 'message' | 'location' | 'remedy'>[]): void {
    const items = problems.slice(0, MAX_PROBLEMS_SHOWN).map(({ message, location, remedy }) => {
      const [place, way] = [location && printLocation(location), location && this.requests.wayTo(location)];
      const lines = [place && (way ? button('link', place, way) : place), remedy && withCode(remedy)];
      const words = lines.flatMap((line) => (line ? el('p', '', line) : []));
      return el('li', 'bad', sign('bad'), el('div', '', el('b', '', message), words));
    });
    const more = problems.length - items.length;
    fill(this.problems, items, more > 0 && el('li', 'muted', `and ${more} more, marked at their lines`));
    this.setStale(true);
    fill(this.brief, sign('bad'), problems[0]?.message);
  }

  private setStale(isStale: boolean): void {
    this.problems.hidden = !isStale;
    this.sheet.element.inert = isStale;
  }
}
