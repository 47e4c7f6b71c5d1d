/** Tries one pod at a time on an empty node, as `render --each` would, and tells what the node makes of it. */
import { Topology } from '../../../allocator/topology.js';
import { refuseMalformed } from '../../../api/verdict.js';
import { Kubelet } from '../../../kubelet/kubelet.js';
import { parseGoBool } from '../../../model/go-bool.js';
import { BareNode } from '../../../node/bare-node.js';
import { EmulatedNode } from '../../../node/emulated-node.js';
import { startFault } from '../../../node/step-result.js';
import type { ClusterObjects } from '../../../pod/objects.js';
import { type Pod, podKey, type StoredPod } from '../../../pod/pod.js';
import type { Setup } from '../../../setup/setup.js';
import { type Guarantees, guaranteesOf, lossesBetween } from '../../diff/guarantees.js';
import { podVerdicts } from '../../pod-verdicts.js';
import { type Ceilings, ceilingsOf } from './replay.js';

export interface Tried {
  /** Absent if the API server refuses it. */
  readonly stored: StoredPod | undefined;
  /** Why it does not run. */
  readonly refusal: string | undefined;
  readonly ceilings: ReadonlyMap<string, Ceilings>;
  readonly guarantees: Guarantees;
  /** Whether each of the other nodes that the description could be of admits it. */
  readonly elsewhere: readonly boolean[];
}

export class TrialNode {
  readonly node: EmulatedNode;
  /** Millicores in the unit that pinned CPUs come in; undefined if the node is known to pin none. */
  readonly pinsBy: number | undefined;
  private readonly others: readonly Kubelet[];
  /** Quotas are about all the pods together. */
  private readonly objects: ClusterObjects;

  constructor({ candidates, objects, nodeObject }: Setup) {
    const [first, ...others] = candidates.all;
    this.objects = { ...objects, resourceQuotas: [] };
    this.node = new EmulatedNode({ spec: { ...first.spec, state: undefined }, objects: this.objects, nodeObject });
    this.others = others.map(({ spec }) => Kubelet.start({ ...spec, state: undefined }, { node: nodeObject }));
    const pinning = [this.node.kubelet, ...this.others].filter(
      ({ setup }) => setup.config.cpuManagerPolicy === 'static',
    );
    const units = pinning.map(({ setup: { config, machine } }) =>
      parseGoBool(config.cpuManagerPolicyOptions.get('full-pcpus-only') ?? '')
        ? Topology.of(machine).threadsPerCore
        : 1,
    );
    const isKnown = first.description.some(({ kubelet, origin }) => origin !== 'platform' && kubelet?.length);
    this.pinsBy = pinning.length === 0 && isKnown ? undefined : 1000 * Math.max(1, ...units);
  }

  /** A pod that the user wrote and that is wrong in itself is bad input. */
  run(pod: Pod, isGiven: boolean = false): Tried {
    const { node } = this;
    const results = node.create([pod]);
    if (isGiven) refuseMalformed(results);
    const [result] = results;
    const stored = node.admitter.get(podKey(pod));
    const runs = stored && result?.outcome === 'admitted';
    const tried: Tried = {
      stored,
      refusal: runs ? startFault(result.warnings) : (result?.message ?? 'it is not admitted'),
      ceilings: runs ? ceilingsOf(node, stored) : new Map(),
      guarantees: guaranteesOf([node], podVerdicts(node, results)),
      elsewhere: this.others.map(
        (kubelet) =>
          new BareNode(kubelet.fork(), this.objects).create([pod]).arrivals[0]?.admission.outcome === 'admitted',
      ),
    };
    if (stored) Array.from(node.play({ kind: 'delete', pod: podKey(pod), source: pod.spec.source }));
    return tried;
  }
}

/** Why the new sizes will not do. A BestEffort pod cannot have any and stay so. */
export function objectionToSizes(before: Tried, after: Tried): string | undefined {
  if (after.refusal !== undefined) return after.refusal;
  const [from, to] = [before.stored?.qosClass, after.stored?.qosClass];
  if (from !== to && from !== 'BestEffort') return `the pod would be ${to} instead of ${from}`;
  const [loss] = lossesBetween(before.guarantees, after.guarantees).filter(({ what }) => what !== 'qosClass');
  if (loss) return `${loss.container ?? 'the pod'} would go from ${loss.before} to ${loss.after}`;
  const isInDoubt = before.elsewhere.some((admitted, index) => admitted && !after.elsewhere[index]);
  return isInDoubt
    ? 'whether the node admits them depends on facts that were not given, which "cgplan render" names'
    : undefined;
}
