/** Which earlier settings would have left the values that a node has. */

import { InputError } from '../../model/diagnostic.js';
import { type KubeletFields, resolveKubeletConfig } from '../../model/kubelet-config.js';
import { runtimeOf } from '../../model/runtimes.js';
import { printDuration } from '../../model/units.js';
import { EmulatedNode, type NodeStart } from '../../node/emulated-node.js';
import type { NodeSpecWithState } from '../../pod/node-state.js';
import { cgroupFacts, type Difference } from '../compare.js';

const MAX_FIGURES = 3;

const THROTTLING_FACTORS = [0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1];

/** The settings that are most often changed under running pods, each the other way or at the figure that the node shows. */
function earlierSetups(
  spec: NodeSpecWithState,
  differences: readonly Difference[],
): [what: string, spec: NodeSpecWithState][] {
  const config = resolveKubeletConfig(spec.kubelet, spec.release);
  const changed = (fields: Partial<KubeletFields>): NodeSpecWithState => ({
    ...spec,
    kubelet: { ...spec.kubelet, fields: { ...spec.kubelet.fields, ...fields } },
  });
  const memoryQos = (
    on: boolean,
    memoryReservationPolicy: string,
    factor = config.memoryThrottlingFactor ?? 0.9,
  ): NodeSpecWithState =>
    changed({
      featureGates: new Map([...config.featureGates, ['MemoryQoS', on]]),
      memoryReservationPolicy,
      memoryThrottlingFactor: factor,
    });
  const swapBehavior = config.memorySwap.swapBehavior === 'LimitedSwap' ? 'NoSwap' : 'LimitedSwap';
  const { cri, oci, quadraticSince } = spec.runtime;
  const figuresOf = (wanted: string): number[] => {
    const texts = differences.flatMap(({ field, after }) => (field === wanted ? (after?.split(' ').at(-1) ?? []) : []));
    return [...new Set(texts.map(Number))].filter(Number.isSafeInteger).slice(0, MAX_FIGURES);
  };
  const featureGates = new Map([...config.featureGates, ['CustomCPUCFSQuotaPeriod', true]]);
  type Setup = [string, NodeSpecWithState];
  return [
    ['MemoryQoS off', memoryQos(false, 'None')],
    ['MemoryQoS on', memoryQos(true, 'None')],
    ['MemoryQoS with TieredReservation', memoryQos(true, 'TieredReservation')],
    [`cpuCFSQuota: ${!config.cpuCFSQuota}`, changed({ cpuCFSQuota: !config.cpuCFSQuota })],
    [
      `singleProcessOOMKill: ${!config.singleProcessOOMKill}`,
      changed({ singleProcessOOMKill: !config.singleProcessOOMKill }),
    ],
    [`swapBehavior: ${swapBehavior}`, changed({ memorySwap: { swapBehavior } })],
    ['no podPidsLimit', changed({ podPidsLimit: -1 })],
    [`a ${oci} older than ${quadraticSince}`, { ...spec, runtime: runtimeOf(cri, oci, '1.0') }],
    ...figuresOf('pids.max').map((podPidsLimit): Setup => [`podPidsLimit: ${podPidsLimit}`, changed({ podPidsLimit })]),
    ...figuresOf('cpu.max')
      .filter((period) => period !== config.cpuCFSQuotaPeriod)
      .map(
        (period): Setup => [
          `cpuCFSQuotaPeriod: ${printDuration(period)}`,
          changed({ cpuCFSQuota: true, cpuCFSQuotaPeriod: period, featureGates }),
        ],
      ),
    ...(figuresOf('memory.high').length > 0 ? THROTTLING_FACTORS : []).map(
      (factor): Setup => [`memoryThrottlingFactor: ${factor}`, memoryQos(true, 'None', factor)],
    ),
  ];
}

export const valueKey = (owner: string, field: string, value: string | undefined): string =>
  `${owner}\n${field}\n${value}`;

/** Which of those setups gives each value that the node has. */
export function otherSetups(differences: readonly Difference[], start: NodeStart): Map<string, string> {
  const wanted = new Set(differences.map(({ owner, field, after }) => valueKey(owner, field, after)));
  const found = new Map<string, string>();
  for (const [what, spec] of earlierSetups(start.spec, differences)) {
    if (wanted.size === 0) break;
    try {
      for (const { owner, field, value } of cgroupFacts(new EmulatedNode({ ...start, spec }).tree.snapshot())) {
        if (wanted.delete(valueKey(owner, field, value))) found.set(valueKey(owner, field, value), what);
      }
    } catch (error) {
      // No kubelet of this version could have run that way.
      if (!(error instanceof InputError)) throw error;
    }
  }
  return found;
}
