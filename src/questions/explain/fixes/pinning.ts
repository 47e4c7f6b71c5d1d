/** For a pod that runs: changes that pin it if it looks meant to be, and that keep it off the reserved CPUs. */

import { Topology } from '../../../allocator/topology.js';
import type { Kubelet } from '../../../kubelet/kubelet.js';
import { CPU_OPTIONS, pinsWholeCores } from '../../../kubelet/managers/cpu/settings.js';
import { isSelfGuaranteed } from '../../../kubelet/managers/demand.js';
import { CpuSet } from '../../../model/cpuset.js';
import { cpusText } from '../../../model/phrases.js';
import { MINORS, RELEASES } from '../../../model/releases.js';
import { amountOf, isHugepages } from '../../../model/resources.js';
import { isHighPerformance } from '../../../pod/openshift.js';
import { type Container, runningContainers, type StoredPod } from '../../../pod/pod.js';
import { decideQos } from '../../../pod/qos.js';
import { hasPodLevelResources } from '../../../pod/totals.js';
import { listText } from '../words.js';
import { type Fix, fixOf, placementText } from './fix.js';
import { ownerText, quantityOf, type Resizing, requestOf, resizeChange, resized } from './resource-edits.js';
import { scopeChange } from './settings-alternatives.js';
import { leanest, type Suggestion, setting } from './suggestion.js';
import type { Trying } from './trial.js';

/** For a container that states nothing. A fraction of a CPU, so that it is not pinned itself. */
const TOKEN_AMOUNTS = { cpu: 100, memory: 64 * 2 ** 20 };

const cpuOf = (pod: StoredPod, container: Container | undefined): number =>
  requestOf(pod, { container, resource: 'cpu' });

/** A reservation for a static policy that has none: the first core. */
export function firstCore(topology: Topology): CpuSet {
  return CpuSet.of(topology.cores.length > 1 ? (topology.cores[0]?.cpus ?? []) : [topology.cpus.lowest]);
}

function staticPolicy({ setup: { config, resources, machine } }: Kubelet): Suggestion[] {
  if (config.cpuManagerPolicy === 'static') return [];
  const { kubeReserved, systemReserved } = resources.budgets.cpu;
  const reserved = kubeReserved.value + systemReserved.value > 0n ? undefined : firstCore(Topology.of(machine));
  const summary = `Set cpuManagerPolicy to static${reserved ? `, and reserve ${cpusText(reserved)} for the system` : ''}.`;
  return [
    setting('policy', summary, ['cpuManagerPolicy=static', ...(reserved ? [`reservedSystemCPUs="${reserved}"`] : [])]),
  ];
}

/** The least CPU from this amount up that can be pinned. */
function pinnable({ setup: { config, machine } }: Kubelet, millicores: number): number {
  const isByCore = pinsWholeCores(config);
  const unit = 1000 * ((isByCore && Topology.of(machine).cores[0]?.cpus.length) || 1);
  return unit * Math.max(1, Math.ceil(millicores / unit));
}

function guarantee(kubelet: Kubelet, pod: StoredPod, hoping: Container): Suggestion[] {
  const { setup } = kubelet;
  const [first, ...rest] = decideQos(pod.spec, setup.config.gates).shortfalls.map(
    ({ container, resource, request, limit }): Resizing => {
      const stated = new Map([[resource, limit.isPositive ? limit : request]]);
      const amount = Number(amountOf(stated, resource)) || TOKEN_AMOUNTS[resource];
      const isPinned = resource === 'cpu' && container?.name === hoping.name;
      return { container, resource, amount: isPinned ? pinnable(kubelet, amount) : amount, guaranteed: true };
    },
  );
  if (!first) return [];
  const all = [first, ...rest] as const;
  const parts = [...new Set(all.map(ownerText))].map((owner) => {
    const amounts = all
      .filter((each) => ownerText(each) === owner)
      .map(({ resource, amount }) => `${resource}: ${quantityOf(resource, amount)}`);
    return `${owner} (${amounts.join(', ')})`;
  });
  return [
    {
      kind: 'resources',
      summary: `Make the pod Guaranteed, with equal requests and limits for ${listText(parts)}.`,
      manifest: resized(pod, all),
    },
  ];
}

function podLevelManagers({ setup: { config } }: Kubelet, pod: StoredPod, container: Container): Suggestion[] {
  if (!hasPodLevelResources(pod.spec)) return [];
  const changes: Suggestion[] = [];
  const earliest = MINORS.find((minor) => RELEASES[minor].gates.PodLevelResourceManagers !== 'absent');
  if (config.release.gates.PodLevelResourceManagers === 'absent') {
    changes.push({ kind: 'version', summary: `Use Kubernetes ${earliest}.`, kubernetes: earliest });
  }
  if (!config.gates.PodLevelResourceManagers) {
    changes.push(
      setting('setting', 'Turn the feature gate PodLevelResourceManagers on.', [
        'featureGates.PodLevelResourceManagers=true',
      ]),
    );
  }
  const needsBubble =
    !isSelfGuaranteed(container) || runningContainers(pod.spec).some((each) => !isSelfGuaranteed(each));
  if (needsBubble && config.topologyManagerPolicy === 'none') {
    changes.push(setting('policy', 'Set topologyManagerPolicy to best-effort.', ['topologyManagerPolicy=best-effort']));
  }
  if (needsBubble && config.topologyManagerScope !== 'pod') changes.push(scopeChange(config));
  return changes;
}

function wholeCpus(kubelet: Kubelet, pod: StoredPod, container: Container): Suggestion[] {
  const { requests, limits } = container.resources;
  // Such a container gets its whole CPUs as it is made Guaranteed.
  if (!hasPodLevelResources(pod.spec) && !requests.get('cpu')?.equals(limits.get('cpu'))) return [];
  const owners = hasPodLevelResources(pod.spec) ? [undefined] : [container];
  return owners
    .filter((owner) => cpuOf(pod, owner) % 1000 !== 0)
    .map((owner) =>
      resizeChange('resources', pod, {
        container: owner,
        resource: 'cpu',
        amount: pinnable(kubelet, cpuOf(pod, owner)),
      }),
    );
}

/**
 * The container that was most likely meant to be pinned: one with equal requests and limits of at least one CPU.
 * Under a PerformanceProfile, huge pages or the profile's RuntimeClass show the same wish.
 */
function hopeful({ managers, setup }: Kubelet, pod: StoredPod): Container | undefined {
  const containers = runningContainers(pod.spec).toSorted((a, b) => cpuOf(pod, b) - cpuOf(pod, a));
  if (containers.some(({ name }) => managers.placementOf(pod, name).cpus)) return undefined;
  const own = containers.find((container) => isSelfGuaranteed(container) && cpuOf(pod, container) >= 1000);
  if (own) return own;
  const { profile } = setup.runtime;
  const paged = profile && containers.find(({ resources }) => [...resources.limits.keys()].some(isHugepages));
  const isMeant =
    (profile && isHighPerformance(pod.spec)) || (pod.qosClass === 'Guaranteed' && cpuOf(pod, undefined) >= 1000);
  return paged ?? (isMeant ? containers[0] : undefined);
}

function toPin(trials: Trying, kubelet: Kubelet, pod: StoredPod): Fix[] {
  const container = hopeful(kubelet, pod);
  if (!container) return [];
  const needed = [
    staticPolicy(kubelet),
    guarantee(kubelet, pod, container),
    podLevelManagers(kubelet, pod, container),
    wholeCpus(kubelet, pod, container),
  ].flat();
  const resultOf = (tried: readonly Suggestion[]): string | undefined => {
    const trial = trials.run(tried);
    const isPinned = trial.outcome === 'works' && trial.after.managers.placementOf(trial.pod, container.name).cpus;
    return isPinned ? `The pod is pinned${placementText(trial.after, trial.pod)}.` : undefined;
  };
  if (!resultOf(needed)) return [];
  return leanest([needed], (changes) => resultOf(changes) !== undefined).map((changes) =>
    fixOf(changes, resultOf(changes) ?? ''),
  );
}

function offReservedCpus(trials: Trying, kubelet: Kubelet, pod: StoredPod): Fix[] {
  const { managers, setup } = kubelet;
  const isStatic = setup.config.cpuManagerPolicy === 'static';
  const isOnReserved = isStatic
    ? managers.sharedCpus.intersects(managers.reservedCpus)
    : setup.config.reservedSystemCPUs?.cpus.size;
  if (!isOnReserved || runningContainers(pod.spec).every(({ name }) => managers.placementOf(pod, name).cpus)) return [];
  const option = CPU_OPTIONS.strictReservation;
  const changes = [
    ...staticPolicy(kubelet),
    setting('option', `Add the CPU option ${option}.`, [`cpuManagerPolicyOptions.${option}=true`]),
  ];
  const trial = trials.run(changes);
  const pool = trial.outcome === 'works' ? trial.after.managers.sharedCpus : CpuSet.EMPTY;
  return pool.isEmpty ? [] : [fixOf(changes, `The shared pool is ${cpusText(pool)}, without the reserved ones.`)];
}

export function pinningFixes(trials: Trying, kubelet: Kubelet, pod: StoredPod): Fix[] {
  return [...toPin(trials, kubelet, pod), ...offReservedCpus(trials, kubelet, pod)];
}
