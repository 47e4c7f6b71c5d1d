/** Draws the report from the data that the document holds. */
import type { NodeFacts, Page } from '../data.js';
import { button, type Child, el, fill, sign } from './dom.js';
import { machineSection } from './machine.js';
import { Playback } from './playback.js';
import { plotsSection } from './plots.js';
import { sideSwitch, stepDetails, stepSlider } from './stepper.js';
import { Tree } from './tree.js';
import { findingList, podsSection, tableSection } from './verdicts.js';

const MAX_OPEN_WARNINGS = 3;

function themeButton(): HTMLElement {
  let dark = matchMedia('(prefers-color-scheme: dark)').matches;
  const label = (): string => (dark ? 'Light theme' : 'Dark theme');
  const made = button('', label(), () => {
    dark = !dark;
    document.documentElement.style.colorScheme = dark ? 'dark' : 'light';
    made.textContent = label();
  });
  return made;
}

function nodeFacts({ summary, features }: NodeFacts): Child {
  const tags = features.map(({ name, on, detail }) =>
    on ? el('li', 'on', name, detail && `: ${detail}`) : el('li', { title: `Try ${detail}` }, `${name} off`),
  );
  return [el('p', '', summary), el('ul', 'tags', tags)];
}

/** The parts that show one frame. The control that chooses it stays in sight above them. */
function stageOf({ command }: Page, playback: Playback): HTMLElement {
  const tree = new Tree(playback);
  const reveal = (owner: string): void => tree.reveal(owner);
  const control = command === 'diff' ? sideSwitch(playback) : playback.last > 0 && stepSlider(playback);
  const [pods, machine] = [podsSection(playback, reveal), machineSection(playback, reveal)];
  const step = command === 'run' && playback.last > 0 && stepDetails(playback);
  // A map that changes comes early, and what is above it keeps one height, so that it holds still as the frames move.
  const mapMoves = control && playback.history.frames.some(({ holders }) => holders.length > 0);
  return el('div', mapMoves ? 'steady' : '', control, step, mapMoves ? [machine, pods] : [pods, machine], tree.element);
}

function pageOf(page: Page): Child {
  const { tone, headline, sides, notes, findings, warnings, plots = [], tables = [], history } = page;
  const playback = history && new Playback(history);
  playback?.seek(findings[0]?.frame ?? playback.last);
  const [facts, assumed] = [el('div', 'facts'), el('p', 'note')];
  playback?.follow(() => {
    const node = playback.latest('node');
    fill(facts, sides?.map((side) => el('p', '', side)) ?? (node && nodeFacts(node)));
    fill(assumed, node?.assumptions.length ? `Assumed: ${node.assumptions.join('; ')}.` : '');
  });
  const stage = playback && stageOf(page, playback);
  const goTo = (frame: number): void => {
    playback?.seek(frame);
    stage?.scrollIntoView();
    stage?.querySelector('input')?.focus({ preventScroll: true });
  };
  return [
    el('h1', '', sign(tone), headline),
    facts,
    findingList(findings, goTo),
    notes.map((note) =>
      el(
        'p',
        'note',
        note.split('`').map((part, index) => (index % 2 ? el('code', '', part) : part)),
      ),
    ),
    warnings.length > 0 &&
      el(
        'details',
        { class: 'warnings', open: warnings.length <= MAX_OPEN_WARNINGS ? '' : undefined },
        el('summary', '', sign('doubtful'), `Warnings (${warnings.length})`),
        findingList(warnings),
      ),
    plotsSection(plots),
    tables.map(tableSection),
    stage,
    assumed,
  ];
}

function start(pages: readonly Page[]): void {
  const main = el('main');
  const menu = el(
    'select',
    { 'aria-label': 'Report' },
    pages.map(({ name, headline }) => el('option', '', `${name}: ${headline}`)),
  );
  const command = el('span', 'muted');
  const show = (): void => {
    const page = pages[menu.selectedIndex];
    command.textContent = page?.command ?? '';
    main.className = page?.command ?? '';
    fill(main, page ? pageOf(page) : el('h1', '', 'There is nothing to report'));
  };
  menu.addEventListener('change', show);
  show();
  const brand = el('span', 'brand', el('b', '', 'cgplan '), command);
  document.body.append(el('header', '', brand, pages.length > 1 && menu, themeButton()), main);
}

start(JSON.parse(document.getElementById('pages')?.textContent ?? '[]'));
