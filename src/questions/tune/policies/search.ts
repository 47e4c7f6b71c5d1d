/** Tries every setting on one concrete node, which is drained. */

import type { NodeDescription, NodeLayer } from '../../../input/node/description.js';
import { resolve } from '../../../input/node/resolve.js';
import { Kubelet } from '../../../kubelet/kubelet.js';
import { KubeletStartError, unlessRefused } from '../../../model/diagnostic.js';
import { type KubeletConfig, resolveKubeletConfig } from '../../../model/kubelet-config.js';
import type { NodeSpec } from '../../../model/node-spec.js';
import type { NodeObject } from '../../../pod/node-object.js';
import type { StoredPod } from '../../../pod/pod.js';
import { layerOfSets } from '../../../setup/settings.js';
import { obtain } from '../../../util/memo.js';
import type { Order } from '../../trials/orders.js';
import { concessions, hazardsOf, reservedOn, turnedOff } from './costs.js';
import { type Need, policyNeedOf } from './needs.js';
import type { Contender } from './ranking.js';
import { type Scored, scoreOf } from './score.js';
import { spaceOf } from './space.js';

/** Settings with which the kubelet starts. */
interface Setting {
  readonly set: readonly string[];
  readonly kubelet: Kubelet;
}

export interface Tried extends Setting, Scored, Contender {
  readonly concessions: readonly string[];
}

export class Search {
  readonly spec: NodeSpec;
  /** The present settings. */
  readonly config: KubeletConfig;
  readonly present: Kubelet | KubeletStartError;
  readonly needs: readonly Need[];
  /** By the text of a `--set`, which many settings share. */
  private readonly layers = new Map<string, NodeLayer>();

  constructor(
    private readonly description: NodeDescription,
    private readonly node: NodeObject | undefined,
    private readonly pods: readonly StoredPod[],
  ) {
    this.spec = resolve(description);
    this.config = resolveKubeletConfig(this.spec.kubelet, this.spec.release);
    this.present = unlessRefused(() => Kubelet.start(this.spec, { node }));
    this.needs = pods.map((pod) => policyNeedOf(pod, this.spec));
  }

  /** Nothing if the kubelet does not start, or if a platform would then reserve less. */
  start(set: readonly string[]): Setting | undefined {
    const { description, node, present } = this;
    const layers = set.map((one) => obtain(this.layers, one, () => layerOfSets([one])));
    const kubelet = unlessRefused(() => Kubelet.start(resolve([...description, ...layers]), { node }));
    if (kubelet instanceof KubeletStartError) return undefined;
    const shrinks = (resource: 'cpu' | 'memory'): boolean =>
      present instanceof Kubelet && reservedOn(kubelet, resource) < reservedOn(present, resource);
    return shrinks('cpu') || shrinks('memory') ? undefined : { set, kubelet };
  }

  /** The present ones come first, if they start. */
  *settings(): Generator<Setting> {
    for (const set of spaceOf(this.spec, this.config, this.needs)) {
      const setting = this.start(set);
      if (setting) yield setting;
    }
  }

  play(settings: readonly Setting[], orders: readonly Order[], onProgress?: (done: number) => void): Tried[] {
    const { pods, needs, config, present } = this;
    const scored = settings.map((setting, index) => {
      onProgress?.(index / settings.length);
      return { ...setting, ...scoreOf(setting.kubelet, { pods, needs, orders }) };
    });
    const known = scored.filter(({ set }) => set.length === 0).flatMap(hazardsOf);
    return scored.map((one) => {
      const hazards = hazardsOf(one).filter((hazard) => !known.includes(hazard));
      const conceded = concessions(config, present instanceof Kubelet ? present : undefined, one.kubelet);
      const losses = [...turnedOff(config, one.kubelet.setup.config, needs), ...hazards];
      return { ...one, losses, concessions: conceded, effort: one.set.length + 2 * conceded.length };
    });
  }
}

export const presentAmong = (tried: readonly Tried[]): Tried | undefined => tried.find(({ set }) => set.length === 0);
