/** What was chosen when the cluster was set up, where the description does not say and a real node could have either. */

import { amountOf } from '../../model/resources.js';
import { runtimeOf } from '../../model/runtimes.js';
import type { PlatformOptions } from '../../platforms/platform.js';
import { PLATFORMS } from '../../platforms/platforms.js';
import { statedEdit } from '../kubelet/edits.js';
import type { KubeletLayer } from '../kubelet/merge.js';
import { presetLayer } from '../kubelet/presets.js';
import type { NodeDescription, NodeLayer } from './description.js';
import { kubeletLayersIn, lacksSettings, nodeObjectIn, statedIn } from './description.js';
import { machinesIn } from './machines.js';
import { platformIn } from './platform.js';
import { hostOf, namesOnlyCri, resolveRuntime } from './resolve.js';
import { PLAUSIBLE, type Plausible, type Scene, type Unknown } from './scene.js';

const choosing = (options: PlatformOptions): NodeLayer => ({
  origin: 'platform',
  kubelet: [{ kind: 'platform', edits: [], options }],
});

/** Every provider reserves something, and upstream nothing. */
function provider({ description, machine, settings: { fields } }: Scene): Unknown | false {
  const isTold = kubeletLayersIn(description).some(({ kind }) => kind !== 'preset');
  const reserves = fields.kubeReserved ?? fields.systemReserved ?? fields.reservedSystemCPUs;
  const providers = PLATFORMS.filter(({ cloud }) => cloud && cloud === (machine.instance?.cloud ?? cloud));
  const [usual] = providers;
  return (
    (machine.instance !== undefined || description.some(({ isToBuy }) => isToBuy)) &&
    !(isTold || reserves || nodeObjectIn(machinesIn(description))) && {
      fact: 'the platform',
      values: [
        { value: `none (nothing reserved, ${fields.maxPods || 110} pods)` },
        ...providers.map(
          ({ name }): Plausible => ({ value: name, layer: { origin: 'platform', kubelet: [presetLayer(name)] } }),
        ),
      ],
      remedy: `Name the platform, as in --kubelet ${usual?.name}, or give a node's own settings as --kubelet.`,
    }
  );
}

/** A Node has the amounts that these are about, and so has a /configz reply. */
function ofPlatform({ description, machine }: Scene): Unknown | false {
  const host = hostOf(description, machine);
  const isKnown = host.node?.allocatable !== undefined || kubeletLayersIn(description).some(({ isWhole }) => isWhole);
  const open = isKnown ? undefined : platformIn(description)?.leavesOpen?.(host);
  return (
    open !== undefined && {
      ...open,
      values: open.values.map(([value, options]) => ({ value, layer: options && choosing(options) })),
    }
  );
}

const MAX_POSSIBLE_SETTINGS = 8;

export const turnsManagerOn = ({ edits }: KubeletLayer): boolean =>
  edits.some(({ field, value }) => field.endsWith('ManagerPolicy') && /^(?!none$|null$)./i.test(`${value}`));

/** Settings that lie among the manifests, while none are given for this node. A Node knows its own amounts. */
function settingsBeside({ description, machine }: Scene): Unknown | false {
  const [own, node] = [platformIn(description), nodeObjectIn(machinesIn(description))];
  const mayBeFor = ({ platform }: KubeletLayer): boolean =>
    !platform?.cloud || platform.cloud === (own?.cloud ?? machine.instance?.cloud ?? platform.cloud);
  const possible = statedIn(description, 'mayHave')
    .flat()
    .filter(({ layers }) => layers.every(mayBeFor) && (!node?.allocatable || layers.some(turnsManagerOn)));
  return (
    kubeletLayersIn(description).every(({ kind }) => kind === 'platform' || kind === 'preset') && {
      fact: "the kubelet's configuration",
      values: [
        { value: 'none of those in the input' },
        ...possible
          .slice(0, MAX_POSSIBLE_SETTINGS)
          .map(({ name, layers }): Plausible => ({ value: name, layer: { origin: 'given', kubelet: layers } })),
      ],
      remedy: 'Give those that the node has as --kubelet, or in a NodePool for the Nodes that have them.',
    }
  );
}

const ALIGNING: NodeLayer = { origin: 'platform', kubelet: [presetLayer('static')] };
const WHOLE_CORES: NodeLayer = {
  ...ALIGNING,
  settings: [statedEdit('cpuManagerPolicyOptions', { 'full-pcpus-only': 'true' }, true, PLAUSIBLE)],
};
const ALIGNING_DEVICES: NodeLayer = {
  origin: 'platform',
  settings: [statedEdit('topologyManagerPolicy', 'single-numa-node', true, PLAUSIBLE)],
};

/**
 * The strictest managers that a live Node could have, if nothing tells which it has. The static CPU policy does not
 * start without reserved CPUs.
 */
export function managersInDoubt(description: NodeDescription): NodeLayer | undefined {
  const machines = lacksSettings(description) ? machinesIn(description) : [];
  const node = nodeObjectIn(machines);
  if (!node || machines.some(({ facts }) => facts.managers)) return undefined;
  return amountOf(node.allocatable, 'cpu') < amountOf(node.capacity, 'cpu') ? ALIGNING : ALIGNING_DEVICES;
}

export const findingSettings = (description: NodeDescription): Omit<Unknown, 'values'> => ({
  fact: 'how the kubelet is configured',
  remedy: `To find out, give the output of \`kubectl get --raw /api/v1/nodes/${nodeObjectIn(machinesIn(description))?.name}/proxy/configz\` as --kubelet.`,
});

function unreadSettings({ description }: Scene): Unknown | false {
  const layer = managersInDoubt(description);
  // GKE and AKS let a pool choose the policies, and none of their options.
  const takesOptions = layer === ALIGNING && !['gcp', 'azure'].includes(platformIn(description)?.cloud ?? '');
  return (
    layer !== undefined && {
      ...findingSettings(description),
      values: [
        { value: 'the defaults' },
        { value: `${layer === ALIGNING ? 'static managers under ' : ''}single-numa-node`, layer },
        ...(takesOptions ? [{ value: 'those, with full-pcpus-only', layer: WHOLE_CORES }] : []),
      ],
    }
  );
}

const partitioning = ({ description }: Scene): Unknown | false =>
  description.some(({ mayBePartitioned }) => mayBePartitioned) && {
    fact: 'workload partitioning',
    values: [{ value: 'it off' }, { value: 'it on', layer: choosing({ isPartitioned: true }) }],
    remedy: 'To find out, add `oc get infrastructure cluster -o yaml` to the input.',
  };

const running = (name: string): NodeLayer => ({ origin: 'given', runtime: { name, at: PLAUSIBLE } });

/** Containers' weights decide how they fare when they contend for CPU. */
function runtimePatch({ description }: Scene): Unknown | false {
  const { oci, version, quadraticSince, lacksDecidingPatch } = resolveRuntime(description);
  return (
    lacksDecidingPatch && {
      fact: `the patch of ${oci} ${version}`,
      values: [
        { value: `${quadraticSince} or later` },
        { value: 'an earlier one', layer: running(`${oci}@${version}.0`) },
      ],
      remedy: `To find out, run \`${oci} --version\` on the node and give --runtime ${oci}@VERSION.`,
    }
  );
}

/** One of each way to write weights and quotas. No admission depends on it. */
function ociRuntime({ description }: Scene): Unknown | false {
  const { cri, oci, version } = resolveRuntime(description);
  const other = runtimeOf(cri, oci === 'runc' ? 'crun' : 'runc');
  const others = ['runc@1.2', `${other.oci}@${other.version}`];
  return (
    description.some(({ isRun }) => isRun) &&
    namesOnlyCri(description) && {
      fact: 'the OCI runtime',
      values: [{ value: `${oci}@${version}` }, ...others.map((value) => ({ value, layer: running(value) }))],
      remedy: 'To find out, run `runc --version` or `crun --version` on the node and give --runtime NAME@VERSION.',
    }
  );
}

export const CHOICES: readonly ((scene: Scene) => Unknown | false)[] = [
  provider,
  ofPlatform,
  settingsBeside,
  unreadSettings,
  partitioning,
  runtimePatch,
  ociRuntime,
];
