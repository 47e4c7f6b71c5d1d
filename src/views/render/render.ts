import type { Rendering } from '../../questions/render.js';
import { nodeHeader, nodeNotes, provisoOfStart } from '../node-header.js';
import { undecidedLines } from '../outcome.js';
import { stepLines } from '../step.js';
import { json, paletteFor, paragraphs, type TextOptions } from '../text.js';
import { unknownPodsLines } from '../unknown-pods.js';
import { cpuMapLines } from './cpu-map.js';
import { treeBlocks } from './tree.js';
import { adviceLines, shareLines, skippedLines, statusLines, verdictLines } from './verdicts.js';

export function renderingText(rendering: Rendering, options: TextOptions): string {
  const paint = paletteFor(options);
  const { node, pods, shares, occupancy, machine, resize } = rendering;
  const starts = [
    `${paint.green(`This kubelet starts${provisoOfStart(node)}.`)} ${rendering.unknownPods ? 'No pod is known' : 'There are no pods to place'}.`,
    `With memoryManagerPolicy Static, its reservedMemory must total ${node.reservedMemoryNeeded}.`,
  ];
  return paragraphs([
    statusLines(rendering, paint),
    unknownPodsLines(rendering, paint),
    [...nodeHeader(node, paint), ...nodeNotes(node, paint), ...skippedLines(rendering, paint)],
    adviceLines(rendering),
    undecidedLines('Whether this kubelet starts', rendering.startDependsOn, paint),
    pods.length === 0 && !rendering.startDependsOn ? starts : verdictLines(rendering, paint),
    resize ? stepLines(resize, paint) : [],
    shares ? shareLines(shares, paint) : [paint.dim('Each pod is on a fresh node of its own.')],
    occupancy ? cpuMapLines(machine, occupancy, paint) : [],
    treeBlocks(rendering, paint),
  ]);
}

export function renderingJson({
  ok: _ok,
  fs: _fs,
  machine: _machine,
  kernelDefaults: _defaults,
  ...shown
}: Rendering): string {
  return json(shown);
}
