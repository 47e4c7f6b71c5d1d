/** What `--add-nodes` takes for granted of nodes that nobody has seen yet. */

import { firstFew } from '../../model/phrases.js';
import { groupBy } from '../../util/group.js';
import type { FitCluster } from './cluster.js';
import type { FitInputs } from './inputs.js';
import type { NodeKind } from './kinds.js';
import { modelNodeOf } from './offers.js';
import type { Growth } from './result.js';

export function assumedOfNewNodes({ kinds, offers, manifests: { nodes } }: FitInputs): string[] {
  const specs = [...kinds.filter(({ pool }) => pool.count === 0), ...offers].map(
    ({ candidates }) => candidates.all[0].spec,
  );
  // An estimate is tried at both ends, and so no count rests on it.
  const phrases = specs.flatMap(({ machine, assumptions }) =>
    assumptions.filter((text) => !machine.assumptions.includes(text)).map((text) => ({ text, name: machine.name })),
  );
  const model = offers.length > 0 ? modelNodeOf(nodes) : undefined;
  const isUpstream = offers.some(({ candidates }) => candidates.unknowns.some(({ fact }) => fact === 'the platform'));
  const isArm = offers.some(({ candidates }) => candidates.all[0].spec.machine.architecture === 'arm64');
  return [
    ...[...groupBy(phrases, ({ text }) => text)].map(([text, own]) =>
      own.length === specs.length
        ? `for new nodes, ${text}`
        : `for ${firstFew(
            own.map(({ name }) => name),
            3,
          )}, ${text}`,
    ),
    ...(model ? [`a node of a new type runs the DaemonSet pods of ${model.name}`] : []),
    ...(isUpstream ? ['what each type offers is with nothing reserved; name the platform, as in --kubelet eks'] : []),
    ...(isArm ? ['the images run on arm64'] : []),
  ];
}

/** Every real node runs some. A chart may bring one of its own, which says nothing of those in kube-system. */
export function assumedOfDaemons({ kinds, offers, manifests }: FitInputs, isToBuy = false): string[] {
  const isReal = [...kinds, ...offers].some(({ candidates }) => isToBuy || candidates.all[0].spec.kubelet.provider);
  const given = manifests.workloads.filter(({ kind }) => kind === 'DaemonSet');
  if (!isReal || manifests.nodes.length > 0 || given.some(({ namespace }) => namespace === 'kube-system')) return [];
  const other = given.length > 0 ? 'other ' : '';
  return [`no ${other}DaemonSet runs on the new nodes; add \`kubectl get daemonsets -A -o yaml\` to the input`];
}

/** The fewest and the most that a pool takes in `all` the plays, if each leaves no pod. */
export function rangeOf({ pool, type, mix }: Growth, all: readonly Growth[]): Pick<Growth, 'between'> {
  const own = all.filter((one) => one.pool === pool);
  if (type || mix || own.some(({ left }) => left.length > 0)) return {};
  const counts = own.map(({ nodes }) => nodes);
  return { between: [Math.min(...counts), Math.max(...counts)] };
}

/** With the size that the pool then has, and the limit of its own that this breaks. */
export function withinLimits(growth: Growth, kinds: readonly NodeKind[], { fitNodes }: FitCluster): Growth {
  const { pool, type, mix, between } = growth;
  const nodes = between?.[1] ?? growth.nodes;
  if (mix) return growth;
  const total = nodes + fitNodes.filter((one) => one.pool === pool).length;
  const each = { nodes: 1, cpus: type?.cpus ?? 0, memory: type?.memory ?? 0 };
  const limits = kinds.find((kind) => kind.pool.name === pool)?.pool.limits;
  const exceeds = limits?.find(({ of, most }) => nodes > 0 && total * each[of] > most)?.text;
  return { ...growth, ...(total > nodes && { total }), ...(exceeds && { exceeds }) };
}
