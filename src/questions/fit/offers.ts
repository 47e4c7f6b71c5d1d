/** The instance types that `--add-nodes` compares. Each is a pool with no node yet. */

import { describeInstance } from '../../input/machine/instance.js';
import { typesAmong } from '../../input/machine/types.js';
import type { NodeDescription } from '../../input/node/description.js';
import { platformIn } from '../../input/node/platform.js';
import type { OptionsOf } from '../../input/options.js';
import type { NodePool } from '../../input/own/node-pool.js';
import { refuse } from '../../model/diagnostic.js';
import type { Files } from '../../model/files.js';
import type { InstanceType } from '../../model/instance-type.js';
import { platformOfNode } from '../../platforms/platforms.js';
import type { NodeObject } from '../../pod/node-object.js';
import { readSnapshot } from '../../setup/snapshot.js';
import { limit } from './limits.js';
import { groupIn, typesAllowed, type WithGroups, withGroups } from './node-groups.js';

export interface FitSnapshot extends WithGroups {
  /** They are not in `description`. */
  readonly types?: readonly InstanceType[];
}

export function readFitSnapshot(options: OptionsOf<'fit'>, files: Files): FitSnapshot {
  const { machine = [], addNodes, nodes } = options;
  const { types, others } = typesAmong(addNodes ? machine : [], files);
  if (types.length > 1 && nodes)
    refuse('--nodes is for one instance type', { remedy: 'Remove it: each type is tried from no nodes up.' });
  const named = nodes ? [] : types;
  const snapshot = withGroups(
    readSnapshot(named.length > 0 ? { ...options, machine: others } : options, files),
    options,
  );
  // Karpenter's nodes come on demand, so the question can only be how many.
  const isOpen = named.length > 0 || (machine.length === 0 && !nodes && (addNodes || snapshot.nodes.length === 0));
  const allowed = isOpen ? typesAllowed(snapshot.onDemand ?? snapshot.description, named) : undefined;
  if (!allowed) return named.length > 0 ? { ...snapshot, types: named } : snapshot;
  return { ...snapshot, types: allowed.types, assumptions: [...snapshot.assumptions, ...allowed.assumptions] };
}

/** The Node whose DaemonSet pods and platform a node of a new type is taken to have. */
export const modelNodeOf = (nodes: readonly NodeObject[]): NodeObject | undefined =>
  nodes.find(({ taints, info }) => taints.length === 0 && info?.operatingSystem !== 'windows');

export function poolsOfTypes(
  { types = [], description, onDemand = [], nodes }: FitSnapshot,
  zones: readonly string[],
): NodePool[] {
  const platform = platformOfNode(modelNodeOf(nodes));
  const own: NodeDescription = [
    { origin: 'platform', kubelet: platform && [{ kind: 'drop-in', edits: [], platform }] },
    ...description.filter(({ state }) => !state),
    ...onDemand,
  ];
  const cloud = types.length > 0 ? platformIn(own)?.cloud : undefined;
  const ofCloud = types.filter((type) => type.cloud === cloud);
  const offered = ofCloud.length > 0 ? ofCloud : types;
  limit('types', offered.length);
  const { limits } = groupIn(own);
  return offered.map((type) => {
    const source = { kind: 'flag', flag: `--machine ${type.name}` } as const;
    const whole: NodeDescription = [{ origin: 'given', machine: [describeInstance(type, source)] }, ...own];
    return { name: type.name, description: whole, count: 0, limits, labels: new Map(), taints: [], zones, source };
  });
}
