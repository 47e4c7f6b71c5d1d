/** Draws one answer. The report and the playground both show it. */
import type { NodeFacts, Page } from '../data.js';
import { type Child, copyButton, el, fill, sign, withCode } from './dom.js';
import { type Actions, findingList } from './findings.js';
import { Lens } from './lens.js';
import { tableSection } from './lists.js';
import { machineSection } from './machine.js';
import { Playback } from './playback.js';
import { plotsSection } from './plots.js';
import { podsSection } from './pods.js';
import { sideSwitch, stepDetails, stepSlider } from './stepper.js';
import { Tree } from './tree.js';

const MAX_OPEN_WARNINGS = 3;

function nodeFacts({ summary, features }: NodeFacts): Child {
  const tags = features.map(({ name, on, detail }) =>
    on ? el('li', 'on', name, detail && `: ${detail}`) : el('li', { title: `Try ${detail}` }, `${name} off`),
  );
  return [el('p', '', summary), el('ul', 'tags', tags)];
}

export class Sheet {
  readonly element = el('main');
  readonly lens = new Lens();
  readonly filter = el('input', { type: 'search', placeholder: 'Filter', 'aria-label': 'Filter the page' });

  /** `moved` hears of each frame that the reader moves to. */
  constructor(private readonly moved: () => void) {
    this.filter.addEventListener('input', () => this.lens.filterBy(this.filter.value));
    let opened: HTMLDetailsElement[] = [];
    addEventListener('beforeprint', () => {
      this.lens.setPrinting(true);
      opened = [...this.element.querySelectorAll<HTMLDetailsElement>('details:not([open], [data-field])')];
      for (const details of opened) details.open = true;
    });
    addEventListener('afterprint', () => {
      for (const details of opened) details.open = false;
      this.lens.setPrinting(false);
    });
  }

  show(page: Page, { besideFix, belowCommand }: Actions = {}): void {
    const { command, commandLine, tone, headline, sides, notes, findings, warnings, history } = page;
    const { lens } = this;
    lens.dropDrawing();
    const playback = history && new Playback(history);
    playback?.seek(lens.frame ?? findings[0]?.frame ?? playback.last);
    const [facts, assumed] = [el('div', 'facts'), el('p', 'note')];
    const drawFacts = (): void => {
      const node = playback?.latest('node');
      fill(facts, sides?.map((side) => el('p', '', side)) ?? (node && nodeFacts(node)));
      fill(assumed, node?.assumptions.length ? `Assumed: ${node.assumptions.join('; ')}.` : '');
    };
    drawFacts();
    const stage = playback && this.stageOf(page, playback);
    playback?.onMove(() => {
      drawFacts();
      lens.frame = playback.index;
      this.moved();
    });
    const goTo = (frame: number): void => {
      playback?.seek(frame);
      stage?.scrollIntoView();
      stage?.querySelector('input')?.focus({ preventScroll: true });
    };
    const [plots, tables] = [
      plotsSection(page.plots ?? [], lens),
      page.tables?.map((table) => tableSection(table, lens)),
    ];
    this.element.className = command;
    fill(
      this.element,
      el('h1', '', sign(tone), headline),
      facts,
      el(
        'div',
        'command',
        el('code', '', commandLine),
        copyButton(() => commandLine),
      ),
      belowCommand,
      findingList(findings, lens, { goTo, besideFix }),
      notes.map((note) => el('p', 'note', withCode(note))),
      warnings.length > 0 &&
        el(
          'details',
          { class: 'warnings', open: warnings.length <= MAX_OPEN_WARNINGS ? '' : undefined },
          el('summary', '', sign('doubtful'), `Warnings (${warnings.length})`),
          findingList(warnings, lens),
        ),
      command === 'tune' ? [tables, plots] : [plots, tables],
      stage,
      assumed,
    );
  }

  /** The parts that show one frame. The control that chooses it stays in sight above them. */
  private stageOf({ command }: Page, playback: Playback): HTMLElement {
    const { lens } = this;
    const tree = new Tree(playback, lens);
    const reveal = (owner: string): void => {
      this.filter.value = '';
      lens.filterBy('');
      tree.reveal(owner);
    };
    const control = command === 'diff' ? sideSwitch(playback) : playback.last > 0 && stepSlider(playback);
    const [pods, machine] = [podsSection(playback, lens, reveal), machineSection(playback, lens, reveal)];
    const step = command === 'run' && playback.last > 0 && stepDetails(playback, lens);
    // A map that changes comes before all that changes its height, so that it holds still as the frames move.
    const mapMoves = control && playback.history.frames.some(({ holders }) => holders.length > 0);
    return el('div', '', control, mapMoves ? [machine, step, pods] : [step, pods, machine], tree.element);
  }
}
