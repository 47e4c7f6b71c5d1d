/** With no node in the input, the files that a cluster is made from stand for it: eksctl's, and Karpenter's. */

import { settingsAmong } from '../../input/kubelet/documents.js';
import { settingsFormatOf } from '../../input/kubelet/formats/formats.js';
import { isOfHardware, karpenterLabels } from '../../input/kubelet/formats/karpenter-pool.js';
import { layersOfGroup } from '../../input/kubelet/groups.js';
import type { KubeletLayer } from '../../input/kubelet/merge.js';
import { fileLayers } from '../../input/kubelet/read.js';
import { kubeletLayersIn, type NodeDescription } from '../../input/node/description.js';
import type { OptionsOf } from '../../input/options.js';
import type { NodePool } from '../../input/own/node-pool.js';
import { type Document, documentAt } from '../../input/text/documents.js';
import { refuse, type Warning } from '../../model/diagnostic.js';
import type { InstanceType } from '../../model/instance-type.js';
import { firstFew } from '../../model/phrases.js';
import { instanceTypesLike } from '../../platforms/instance-types/catalogue.js';
import { matchesSelector } from '../../pod/selectors.js';
import type { Snapshot } from '../../setup/snapshot.js';
import { groupBy } from '../../util/group.js';
import { mostOf } from './limits.js';

export interface WithGroups extends Snapshot {
  /** Groups of nodes that are there, each a pool. */
  readonly groups?: readonly NodePool[];
  /** The settings of nodes that are made on demand, unless `description` has them. */
  readonly onDemand?: NodeDescription;
}

/** The name and the size that a description's file gives its group. */
export function groupIn(description: NodeDescription): Partial<Pick<NodePool, 'name' | 'count' | 'limits'>> {
  const { group, size } = kubeletLayersIn(description).findLast((layer) => layer.size) ?? {};
  return { ...(group && { name: group }), ...size };
}

const kindOf = (document: Document): unknown => documentAt(document, 'kind').value;

/** Options that describe other nodes leave the files skipped, as they are beside Nodes. */
export function withGroups(snapshot: Snapshot, { machine = [], nodes, addNodes }: OptionsOf<'fit'>): WithGroups {
  const { description, nodeGroups } = snapshot;
  const isTold = kubeletLayersIn(description).some(({ kind }) => kind !== 'preset' && kind !== 'platform');
  if (snapshot.nodes.length + snapshot.pools.length > 0 || isTold) return snapshot;
  const known = nodeGroups.filter(settingsFormatOf);
  const ofEksctl = machine.length > 0 ? [] : known.filter((one) => kindOf(one) === 'ClusterConfig');
  const pool = known.find((one) => kindOf(one) === 'NodePool');
  const ofKarpenter =
    pool && nodes === undefined && (addNodes || machine.length === 0)
      ? known.filter((one) => kindOf(one) !== 'ClusterConfig')
      : [];
  const taken = [...ofEksctl, ...ofKarpenter];
  if (taken.length === 0) return snapshot;

  const warnings: Warning[] = [];
  const read = (documents: Document[]): KubeletLayer[] =>
    fileLayers(settingsAmong(documents, warnings), 'file', warnings);
  // A count is that of one group.
  const readGroups = (document: Document): KubeletLayer[] =>
    nodes === undefined ? read([document]) : layersOfGroup(read([document]), document.source.document.file);
  const groups = ofEksctl.flatMap((document) =>
    [...groupBy(readGroups(document), ({ group }) => group).values()].map((kubelet): NodePool => {
      const own: NodeDescription = [...description, { origin: 'given', kubelet }];
      const { source } = document;
      return {
        name: 'node',
        ...groupIn(own),
        ...(nodes !== undefined && { count: nodes }),
        description: own,
        labels: new Map(),
        taints: [],
        zones: [],
        source,
      };
    }),
  );
  const kubelet = pool && ofKarpenter.length > 0 && layersOfGroup(read(ofKarpenter), pool.source.document.file);
  const kinds = taken.map(kindOf);
  const isSkipping = ({ id, message }: Warning): boolean =>
    id === 'not-a-manifest' && kinds.includes(message.split(' ')[0]);
  return {
    ...snapshot,
    groups,
    ...(kubelet && { onDemand: [{ origin: 'given', kubelet }] }),
    skipped: snapshot.skipped.filter(({ kind }) => !kinds.includes(kind)),
    warnings: [...snapshot.warnings.filter((one) => !isSkipping(one)), ...warnings],
  };
}

/** A label that one group states is not one that the others may turn out to have. */
export function withoutStatedLabels(groups: readonly NodePool[]): NodePool[] {
  const edits = groups.flatMap(({ description }) => kubeletLayersIn(description).flatMap((layer) => layer.edits));
  const keys = new Set(edits.flatMap(({ field, value }) => (field === 'label' ? (value as { key: string }).key : [])));
  return groups.map((pool) => ({
    ...pool,
    selections: pool.selections?.map((terms) => terms.map((term) => term.filter(({ key }) => !keys.has(key)))) ?? [],
  }));
}

const shapeOf = ({ vcpus, memoryMiB, architecture, gpus, network }: InstanceType): string =>
  JSON.stringify([vcpus, memoryMiB, architecture, gpus, network]);

/** Of the types that are named or else of all, those that a Karpenter NodePool allows. Undefined if there is no such pool. */
export function typesAllowed(
  description: NodeDescription,
  named: readonly InstanceType[],
): { types: InstanceType[]; assumptions: string[] } | undefined {
  const { group, onDemand } = kubeletLayersIn(description).findLast((layer) => layer.onDemand) ?? {};
  if (!onDemand) return undefined;
  const unchecked = new Set<string>();
  const isAllowed = (type: InstanceType): boolean => {
    const { labels, keys } = karpenterLabels(type);
    for (const one of onDemand.requirements) if (isOfHardware(one) && !keys.includes(one.key)) unchecked.add(one.key);
    const known = onDemand.requirements.filter(({ key }) => keys.includes(key));
    return type.cloud === 'aws' && matchesSelector(known, labels);
  };
  const all = (named.length > 0 ? named : instanceTypesLike('*')).filter(isAllowed);
  if (all.length === 0) {
    const what =
      named.length > 0
        ? firstFew(
            named.map(({ name }) => name),
            3,
          )
        : 'any known instance type';
    refuse(`the NodePool "${group}" does not allow ${what}`, { remedy: 'Check its requirements.' });
  }
  const isMany = all.length > mostOf('types');
  return {
    types: isMany ? [...groupBy(all, shapeOf).values()].map(([first]) => first) : all,
    assumptions: [
      ...(isMany ? [`one type stands for those of its size, among the ${all.length} that ${group} allows`] : []),
      ...(unchecked.size > 0 ? [`every type meets the requirements on ${[...unchecked].join(', ')}`] : []),
    ],
  };
}
