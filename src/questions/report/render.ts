import type { Files } from '../../model/files.js';
import { podOfOwner } from '../../model/owner.js';
import type { EmulatedNode } from '../../node/emulated-node.js';
import { type Rendering, type RenderOptions, renderSetup } from '../render.js';
import { readSetup, type Setup } from '../setup.js';
import { NodeReader, type ReportedCgroup, type Snapshot } from './snapshot.js';

export interface RenderReport extends Rendering {
  readonly kind: 'render';
  readonly snapshot: Snapshot;
}

export function reportSetup(setup: Setup, options: RenderOptions): RenderReport {
  const cgroups: ReportedCgroup[] = [];
  const rendering = renderSetup(setup, options, (played: EmulatedNode) => {
    for (const cgroup of new NodeReader(played).cgroups())
      if (!options.each || podOfOwner(cgroup.owner) !== undefined) cgroups.push(cgroup);
  });
  const { node, machine, pods, occupancy, shares } = rendering;
  return { ...rendering, kind: 'render', snapshot: { node, machine, pods, cgroups, occupancy, shares } };
}

export const renderReport = (options: RenderOptions, files: Files): RenderReport =>
  reportSetup(readSetup(options, files), options);
