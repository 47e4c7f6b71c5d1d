/** Where the default scheduler puts each pod, what the kubelets say to that, and what room is left. */
import { ApiServer } from '../../api/server.js';
import { refuse, type Warning } from '../../model/diagnostic.js';
import type { Files } from '../../model/files.js';
import { resolveGates } from '../../model/releases.js';
import { didYouMean } from '../../model/suggest.js';
import { plural } from '../../model/units.js';
import { globMatcher } from '../select-pods.js';
import { distinct } from '../setup.js';
import type { Fleet } from './fleet.js';
import { anotherLike, type Group, groupPods, storedSample } from './groups.js';
import { growthOf } from './growth.js';
import { headroomOf } from './headroom.js';
import { type FitOptions, flagged, readInputs } from './inputs.js';
import { ordersOn } from './orders.js';
import { Placing } from './placing.js';
import { nodeUse, resourceUse } from './resources.js';
import type { FitResult } from './result.js';
import { gatherSites, type Site } from './sites.js';
import { recreationWarnings, unmodelledNeeds } from './unmodelled.js';
import { belongsToNode } from './why.js';

/** From this many nodes, a real scheduler stops looking once it has found enough feasible ones. */
const SAMPLED_FROM = 100;

function assumptionsOf(sites: readonly Site[]): string[] {
  const machines = new Set(sites.flatMap(({ spec }) => spec?.machine ?? []));
  const unknown = sites.filter(({ spec }) => !spec).length;
  return [
    ...(sites.length >= SAMPLED_FROM
      ? [
          `every node is examined; from ${SAMPLED_FROM} nodes up a real scheduler scores only a sample, and may choose another feasible node`,
        ]
      : []),
    ...(unknown > 0
      ? [`no kubelet rejects a pod on the ${plural(unknown, 'node')} whose machine and kubelet settings are not given`]
      : []),
    ...[...machines].flatMap(({ name, assumptions }) =>
      assumptions.length > 0 ? [`${name} has ${assumptions.join(', ')}`] : [],
    ),
  ];
}

function groupsNamed(patterns: readonly string[], groups: readonly Group[]): Group[] {
  const shortName = ({ name }: Group): string => name.slice(name.indexOf('/') + 1);
  const named = patterns.flatMap((pattern) => {
    const matches = globMatcher(pattern);
    const found = groups.filter((group) => matches(group.name) || matches(shortName(group)));
    if (found.length > 0) return found;
    const remedy = didYouMean(pattern, groups.map(pattern.includes('/') ? ({ name }) => name : shortName));
    return refuse(`"${pattern}" matches no workload that can have more pods`, {
      at: flagged('headroom', pattern),
      remedy,
    });
  });
  return [...new Set(named)];
}

/** The nodes where the order can matter or, if there is none, all whose kubelets are known. */
function nodesForOrders(fleet: Fleet, name: string | undefined): number[] {
  const names = fleet.sites.map(({ node }) => node.name);
  if (name !== undefined && !names.includes(name)) {
    refuse(`there is no node "${name}"`, { at: flagged('node', name), remedy: didYouMean(name, names) });
  }
  const known = (name === undefined ? [...names.keys()] : [names.indexOf(name)]).filter(
    (node) => fleet.sites[node]?.spec,
  );
  if (known.length === 0) {
    refuse(`--orders needs the machine and kubelet settings of ${name ?? 'a node'}`, {
      remedy: 'Give them with --machine and --kubelet, or in a NodePool.',
    });
  }
  const sensitive = known.filter((node) => fleet.isOrderSensitive(node));
  return sensitive.length > 0 ? sensitive : known;
}

export function fitCluster(options: FitOptions, files: Files): FitResult {
  const { onProgress = (): void => {}, replicas, orders, seed = 1 } = options;
  const warnings: Warning[] = [];
  const { manifests, pools: nodePools, spec } = readInputs(options, files, warnings);
  const { release } = spec;
  const { objects } = manifests;
  const workloads = manifests.workloads.map((workload) =>
    replicas === undefined || workload.kind === 'Pod' ? workload : { ...workload, replicas },
  );
  const { sites, pools } = gatherSites(manifests.nodes, nodePools, warnings);
  const api = new ApiServer(release, resolveGates(release, spec.kubelet.fields.featureGates), objects);
  const groups = groupPods(workloads, sites, api, warnings);
  const growable = groups.filter(({ sample }) => !belongsToNode(sample));
  const measured = options.headroom?.length ? groupsNamed(options.headroom, growable) : undefined;

  const ignored = (options.ignoreResource ?? []).map(globMatcher);
  const ignores = (resource: string): boolean => ignored.some((matches) => matches(resource));
  const namespaces = new Set(workloads.map(({ namespace }) => namespace));
  const listsFeasible = options.feasible ?? false;
  const placing = new Placing(
    sites,
    groups,
    { release, objects, namespaces, ignores, listsFeasible, onProgress },
    warnings,
  );
  const { fleet, unplaced, refused } = placing;

  const answers = groups.map((group) => {
    const summary = placing.summarise(group);
    const pods = group.unbound.map((entry) => placing.fateOf(entry));
    if (pods.length > 0 || measured?.includes(group))
      warnings.push(...unmodelledNeeds(group), ...recreationWarnings(group, summary, pods));
    return { summary, pods };
  });
  const pods = answers.flatMap((answer) => answer.pods);
  const samples = growable
    .flatMap((group) => storedSample(group) ?? [])
    .map((pod) => anotherLike(pod, `${pod.name}-more`));
  const trying = { fleet, api, onProgress };
  const shortfall = { ...trying, groups, unplaced: unplaced.filter(({ only }) => only === undefined) };
  const verdicts = orders
    ? ordersOn(fleet, nodesForOrders(fleet, options.node), refused, { orders, seed, onProgress })
    : undefined;
  return {
    kubernetes: release.minor,
    fits: pods.every(({ outcome }) => outcome === 'placed') && !verdicts?.some(({ failed }) => failed > 0),
    pods,
    workloads: answers.map(({ summary }) => summary),
    nodes: nodeUse(fleet),
    resources: resourceUse(fleet, samples),
    ...(measured && { headroom: measured.map((group) => headroomOf(group, trying)) }),
    ...(options.addNodes && { nodesToAdd: pools.map((pool) => growthOf(pool, shortfall)) }),
    ...(verdicts && { orders: verdicts }),
    assumptions: assumptionsOf(sites),
    warnings: distinct(warnings),
  };
}
