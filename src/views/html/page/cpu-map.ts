/** The machine as nested boxes. They are built once for a machine, and a new frame repaints only the CPUs that differ. */

import { CpuSet } from '../../../model/cpuset.js';
import { containerOwner, podOwner } from '../../../model/owner.js';
import type { Box } from '../data.js';
import { el, fill, styled } from './dom.js';
import { barOf, symbolOf, tinted } from './marks.js';
import type { Playback, Reveal } from './playback.js';

interface Paint {
  readonly use: string;
  readonly text: string;
  readonly mark?: number;
  readonly inBubble?: boolean;
  readonly owner?: string;
}

interface Cell {
  readonly cpu: number;
  readonly core: readonly number[];
  readonly element: HTMLElement;
  paint?: Paint;
}

/** With more CPUs, cells shrink and leave their numbers to the line below the map. */
const MAX_NUMBERED_CPUS = 192;
const HINT = 'Point at a CPU, or move over the map with the arrow keys. A click or Enter shows its cgroup.';

const USES: Readonly<Record<string, string>> = {
  exclusive: 'exclusive to',
  slice: "a slice of its pod's bubble, exclusive to",
  pool: 'in the pool that is shared inside',
  wasted: 'wasted: held, but used by no running container of',
};

function paintsOf(playback: Playback): Map<number, Paint> {
  const paints = new Map<number, Paint>();
  const cover = (cpus: string | undefined, paint: Paint): void => {
    for (const cpu of CpuSet.parse(cpus ?? '').list()) paints.set(cpu, paint);
  };
  const pools = playback.latest('pools');
  cover(pools?.reserved, { use: 'reserved', text: 'reserved for the system' });
  cover(pools?.leaked, { use: 'leaked', text: 'leaked: out of the shared pool, yet held by no pod' });
  for (const [id, { mark, holdings }] of playback.holders) {
    const [pod, inBubble] = [playback.nameOf(id), holdings[0]?.use === 'bubble'];
    for (const { use, cpus, container } of holdings) {
      const whose = container === undefined || use === 'pool' ? podOwner(pod) : containerOwner(pod, container);
      if (USES[use])
        cover(cpus, { use, mark, inBubble, owner: whose, text: `${USES[use]} ${whose.replace(':', ' ')}` });
    }
  }
  return paints;
}

const countCpus = ({ boxes, cores }: Box): number =>
  boxes.reduce((sum, box) => sum + countCpus(box), cores.flat().length);

export class CpuMap {
  readonly element = el('div', { role: 'group', 'aria-label': 'CPUs' });
  readonly readout = el('p', 'readout', HINT);
  private cells: Cell[] = [];
  private numa = new Map<number, { readonly text: HTMLElement; readonly bars: HTMLElement; shown?: object }>();
  private boxes: readonly Box[] | undefined;

  constructor(
    private readonly playback: Playback,
    private readonly reveal: Reveal,
  ) {
    this.on('pointerover', (cell) => this.describe(cell));
    this.on('focusin', (cell) => {
      for (const { element } of this.cells) element.tabIndex = element === cell.element ? 0 : -1;
      this.describe(cell);
    });
    this.on('click', ({ paint }) => paint?.owner && reveal(paint.owner));
    this.on('keydown', (cell, event) => this.press(cell, event));
    playback.follow(() => this.update());
  }

  /** Dims every CPU but these. */
  highlight(cpus: string | undefined): void {
    const chosen = cpus ? CpuSet.parse(cpus) : undefined;
    for (const { cpu, element } of this.cells) element.toggleAttribute('data-dim', chosen?.has(cpu) === false);
  }

  private on<Name extends keyof HTMLElementEventMap>(
    name: Name,
    act: (cell: Cell, event: HTMLElementEventMap[Name]) => void,
  ): void {
    this.element.addEventListener(name, (event) => {
      const cell = this.cells.find(({ element }) => event.target instanceof Node && element.contains(event.target));
      if (cell) act(cell, event);
    });
  }

  private describe({ cpu, core, paint }: Cell): void {
    const siblings = core.filter((other) => other !== cpu);
    const sharing = siblings.length > 0 ? ` It shares its core with CPU ${siblings.join(', ')}.` : '';
    fill(this.readout, el('b', '', `CPU ${cpu}`), ` is ${paint?.text}.${sharing}`);
  }

  /** Left and right go from core to core, and up and down from thread to thread. */
  private press(cell: Cell, event: KeyboardEvent): void {
    const [at, threads] = [this.cells.indexOf(cell), cell.core.length];
    const moves = {
      ArrowLeft: -threads,
      ArrowRight: threads,
      ArrowUp: -1,
      ArrowDown: 1,
      Home: -at,
      End: this.cells.length - 1 - at,
    };
    const move = new Map(Object.entries(moves)).get(event.key);
    if (move !== undefined) this.cells[at + move]?.element.focus();
    else if (event.key !== 'Enter' && event.key !== ' ') return;
    else if (cell.paint?.owner) this.reveal(cell.paint.owner);
    event.preventDefault();
  }

  private drawCore(core: readonly number[]): HTMLElement {
    const threads = core.map((cpu) => {
      const element = el('span', { role: 'button', tabindex: this.cells.length === 0 ? 0 : -1, 'data-cpu': cpu });
      this.cells.push({ cpu, core, element });
      return element;
    });
    return el('span', 'core', threads);
  }

  private drawBox({ kind, title, numa, boxes, cores }: Box): HTMLElement {
    const [text, bars] = [el('span', 'muted'), el('div', 'bars')];
    if (numa !== undefined) this.numa.set(numa, { text, bars });
    const inside = [...boxes.map((box) => this.drawBox(box)), ...cores.map((core) => this.drawCore(core))];
    const box = el(
      'div',
      `box ${kind}`,
      title !== '' && el('div', 'box-title', el('span', '', title), text),
      inside.length > 0 && el('div', cores.length > 0 ? 'cores' : 'boxes', inside),
      numa !== undefined && bars,
    );
    return styled(box, '--cores', Math.max(cores.length, ...boxes.map((inner) => inner.cores.length)));
  }

  private rebuild(boxes: readonly Box[]): void {
    this.boxes = boxes;
    this.cells = [];
    this.numa = new Map();
    const count = boxes.reduce((sum, box) => sum + countCpus(box), 0);
    fill(
      this.element,
      boxes.map((box) => this.drawBox(box)),
    ).className = count > MAX_NUMBERED_CPUS ? 'map dense' : 'map';
  }

  private update(): void {
    const boxes = this.playback.latest('boxes') ?? [];
    if (boxes !== this.boxes) this.rebuild(boxes);
    const paints = paintsOf(this.playback);
    const shared: Paint = { use: 'shared', text: 'in the shared pool' };
    for (const cell of this.cells) {
      const { cpu, element, paint: old } = cell;
      const paint = paints.get(cpu) ?? shared;
      if (old?.text === paint.text && old.mark === paint.mark && old.inBubble === paint.inBubble) continue;
      cell.paint = paint;
      element.className = `cpu ${paint.use}${paint.inBubble ? ' in-bubble' : ''}`;
      element.ariaLabel = `CPU ${cpu}, ${paint.text}`;
      fill(tinted(element, paint.mark), symbolOf(paint.use, paint.mark));
    }
    for (const [id, parts] of this.numa) {
      const state = this.playback.numa.get(id);
      if (!state || state === parts.shown) continue;
      parts.shown = state;
      parts.text.textContent = state.text;
      fill(parts.bars, state.bars.map(barOf));
    }
    fill(this.readout, HINT);
  }
}
