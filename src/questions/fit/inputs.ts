/** The options of `fit`, and the reading of what they name. */

import { withNetworkDevices } from '../../api/mutators/networks.js';
import { withoutServed } from '../../claims/devices/extended.js';
import { SUPERSEDED } from '../../input/manifests/lineage.js';
import { turnsManagerOn } from '../../input/node/choices.js';
import type { NodeDescription, NodeLayer } from '../../input/node/description.js';
import { describesNode, statedIn, statedVersionIn } from '../../input/node/description.js';
import { optionsIn } from '../../input/node/platform.js';
import { layerOfNode } from '../../input/node/read.js';
import { resolve } from '../../input/node/resolve.js';
import type { OptionsOf } from '../../input/options.js';
import { MAX_KUBELETS } from '../../input/own/cluster-snapshot.js';
import type { NodePool } from '../../input/own/node-pool.js';
import { refuse, type Warning } from '../../model/diagnostic.js';
import type { NodeSpec } from '../../model/node-spec.js';
import { firstFew } from '../../model/phrases.js';
import { amountOf, isExtended } from '../../model/resources.js';
import { compareVersions } from '../../model/runtimes.js';
import type { Source } from '../../model/source.js';
import type { Pod } from '../../pod/pod.js';
import { type PodSpec, resourceBlocks } from '../../pod/pod.js';
import { HOSTNAME_LABEL, type Labels } from '../../pod/scheduling.js';
import type { Workload } from '../../pod/workload.js';
import { type Candidates, candidatesOf } from '../../setup/candidates.js';
import { withAssumedClasses } from '../../setup/classes.js';
import { inCluster, selects, withOpenShiftObjects } from '../../setup/openshift.js';
import { reportsOn } from '../../setup/reports.js';
import { forPlacing, layersOfCluster } from '../../setup/scope.js';
import { scaledTo } from '../../setup/select-pods.js';
import type { Documents, Snapshot } from '../../setup/snapshot.js';
import { presenceIn, resume } from '../../setup/state/resume.js';
import { globMatcher } from '../../util/glob.js';
import { flatten } from '../../util/group.js';
import { oncePer } from '../../util/memo.js';
import { kindsOf, type NodeKind, offersOf } from './kinds.js';
import { selectionsIn } from './labels.js';
import { limit } from './limits.js';
import { groupIn, withoutStatedLabels } from './node-groups.js';
import { type FitSnapshot, poolsOfTypes } from './offers.js';
import type { FitProgress } from './result.js';
import type { OneNode } from './state.js';
import { zonesFor } from './zones.js';

/** The machine and kubelet options describe the Node objects that no NodePool does or, with `nodes`, new nodes. */
export interface FitOptions extends OptionsOf<'fit'> {
  readonly onProgress?: ((progress: FitProgress) => void) | undefined;
}

export interface FitInputs {
  readonly manifests: Documents;
  readonly kinds: readonly NodeKind[];
  /** The instance types to compare, each a pool that has no node. */
  readonly offers: readonly NodeKind[];
  /** Whether an extended resource is left to an extender. */
  readonly ignores: (resource: string) => boolean;
  /** What the options say, which also gives the control plane its version and gates. */
  readonly spec: NodeSpec;
  /** What `state` says, which is about one node of the cluster. */
  readonly oneNode?: OneNode;
}

export const flagged = (flag: string, value: string | number): Source => ({ kind: 'flag', flag: `--${flag} ${value}` });

function checkOptions(options: FitOptions): void {
  const idle = (['node', 'seed'] as const).find((name) => options[name] !== undefined);
  if (idle && options.orders === undefined && !(idle === 'node' && options.state?.length))
    refuse(`--${idle} is for --orders`, { remedy: 'Add --orders 100, or remove it.' });
  for (const name of options.ignoreResource ?? []) {
    if (isExtended(name)) continue;
    refuse(`"${name}" is not an extended resource, and the scheduler ignores no other`, {
      at: flagged('ignore-resource', name),
      remedy: 'Write it like example.com/gpu, or example.com/* for a whole domain.',
    });
  }
}

function poolOfOptions(
  { description, nodes, pools, objects }: Snapshot,
  options: FitOptions,
  spec: NodeSpec,
  zones: readonly string[],
): NodePool[] {
  // Gates alone are the control plane's, and say nothing of the kubelets on Node objects.
  const told =
    nodes.length > 0 && !options.set?.length ? description.map((layer) => ({ ...layer, settings: [] })) : description;
  const hasProfile = objects.profiles.length > 0 && nodes.length + pools.length === 0;
  if (!describesNode(told) && !hasProfile && options.nodes === undefined) return [];
  const group = nodes.length > 0 ? {} : groupIn(description);
  const count = options.nodes ?? (nodes.length > 0 ? undefined : (group.count ?? 1));
  const source = flagged('machine', spec.machine.name);
  return [
    {
      name: 'node',
      ...group,
      description,
      count,
      labels: new Map(),
      taints: [],
      zones: count === undefined ? [] : zones,
      source,
    },
  ];
}

/** A PerformanceProfile describes the kubelets of the Nodes that it selects, unless something else does. */
function poolsOfProfiles({ description, nodes, pools, objects }: Snapshot): NodePool[] {
  if (pools.length > 0 || optionsIn(description).profile) return [];
  return objects.profiles
    .filter((profile) => nodes.some(({ labels }) => selects(profile, labels)))
    .map(({ name, nodeSelector, source }) => ({
      name,
      description,
      nodeSelector,
      labels: new Map(),
      taints: [],
      zones: [],
      source,
    }));
}

/** The options describe every node alike. So can a kubelet's replies where there is one; among several, they only may. */
function reportedOfAll(read: Snapshot): NodeLayer[] {
  if (read.nodes.length <= 1) return reportsOn(read, read.nodes[0]?.name).map(({ layer }) => layer);
  return read.reports.flatMap(({ node, layer: { kubelet, mayHave = [] } }): NodeLayer[] =>
    node === undefined
      ? [{ origin: 'platform', mayHave: kubelet ? [{ name: 'the /configz reply', layers: kubelet }] : mayHave }]
      : [],
  );
}

/** Each Node whose kubelet gave its settings is a pool of its own. Too many would make too many plays. */
function poolsOfReports(snapshot: Snapshot): NodePool[] {
  const { description, nodes } = snapshot;
  return (nodes.length > 1 && nodes.length <= MAX_KUBELETS ? nodes : []).flatMap(({ name, labels, source }) => {
    const own = snapshot.reports.flatMap(({ node, layer }) => (node === name ? layer : []));
    const host = labels.get(HOSTNAME_LABEL);
    if (
      host === undefined ||
      !own.some(({ kubelet, machine }) => kubelet ?? machine?.some(({ facts }) => facts.managers))
    )
      return [];
    const nodeSelector = new Map([[HOSTNAME_LABEL, host]]);
    return {
      name,
      description: [...own, ...description],
      nodeSelector,
      labels: new Map(),
      taints: [],
      zones: [],
      source,
    };
  });
}

/** It wants a device, or could be Guaranteed once a LimitRange has given it any defaults. */
const mayBeAligned = ({ spec }: Pod, hasDefaults: boolean): boolean =>
  resourcesOf(spec).some(isExtended) ||
  resourceBlocks(spec).some((block) => {
    const [request, most] = [amountOf(block?.requests, 'cpu'), amountOf(block?.limits, 'cpu')];
    return most > 0n ? request === 0n || request === most : hasDefaults;
  });

/** Nodes need a kubelet to try the managers that they may have. */
function poolInDoubt({ description, nodes: [node], cluster, workloads, objects }: Snapshot, name: string): NodePool[] {
  const hasDefaults = objects.limitRanges.length > 0;
  const isAtStake = ({ template }: Workload): boolean => !template.nodeName && mayBeAligned(template, hasDefaults);
  const mayAlign =
    (cluster && workloads.some(isAtStake)) ||
    statedIn(description, 'mayHave').some((all) => all.some(({ layers }) => layers.some(turnsManagerOn)));
  return node && mayAlign ? [{ name, description, labels: new Map(), taints: [], zones: [], source: node.source }] : [];
}

/** Unless it is stated, the control plane has the version of the newest kubelet, which it cannot be older than. */
function versionOf({ description, nodes }: Snapshot, groups: readonly NodePool[]): NodeLayer {
  const minorOf = (version = ''): string => /^v?(1\.\d+)/.exec(version)?.[1] ?? '';
  const [newest] = nodes
    .filter(({ info }) => minorOf(info?.kubeletVersion))
    .sort((a, b) => compareVersions(minorOf(b.info?.kubeletVersion), minorOf(a.info?.kubeletVersion)));
  const ofNodes = newest && layerOfNode({ ...newest, capacity: new Map() }).kubernetes;
  const ofGroups = statedVersionIn(groups[0]?.description ?? []);
  return { origin: 'platform', kubernetes: statedIn(description, 'kubernetes').at(-1) ?? ofNodes ?? ofGroups };
}

function resourcesOf(spec: PodSpec): string[] {
  const names = new Set<string>();
  for (const block of resourceBlocks(spec))
    for (const list of block ? [block.requests, block.limits] : []) for (const name of list.keys()) names.add(name);
  return [...names];
}

/** One pod for each set of resources that is asked for, which is all that decides which unknowns matter. */
function samplesOf(pods: readonly Pod[]): Pod[] {
  const keyOf = oncePer((spec: PodSpec) => resourcesOf(spec).join());
  const samples = new Map<string, Pod>();
  for (const pod of pods) samples.set(keyOf(pod.spec), pod);
  return [...samples.values()];
}

/** A cloud has no node like the example machine, so a count of those would mislead. */
function refuseExampleToBuy(kinds: readonly NodeKind[]): void {
  for (const { pool, candidates } of kinds) {
    const [{ spec }] = candidates.all;
    if (pool.count === undefined || !spec.kubelet.provider) continue;
    if (!spec.machine.guesses.some(({ topic }) => topic === 'example')) continue;
    refuse('the number of nodes depends on their instance type, which is not given', {
      remedy: "Add --machine TYPE, or a pattern such as --machine 'm6i.*' to compare several.",
    });
  }
}

export function inputsOf(whole: FitSnapshot, options: FitOptions, warnings: Warning[]): FitInputs {
  checkOptions(options);
  if (options.namespace !== undefined && !whole.cluster)
    refuse('--namespace is for a live cluster or its snapshot', { remedy: 'Add --live, or leave it out.' });
  const read = forPlacing(whole);
  const reported = [...layersOfCluster(read), ...reportedOfAll(read)];
  const snapshot = withOpenShiftObjects({ ...read, description: [...reported, ...read.description] });
  const { description, nodes } = snapshot;
  const live = statedIn(description, 'state').at(-1);
  const presence = live && presenceIn(live, { ...snapshot, node: options.node });
  // The control plane's version is also that of kubelets which name none.
  const version = versionOf(snapshot, whole.groups ?? []);
  const { state, ...spec } = resume(resolve([version, ...description]), presence);
  const zones = zonesFor(nodes, snapshot.workloads);
  const opened = (made: readonly NodePool[]): NodePool[] => {
    const selections = made.some(({ count }) => count !== undefined) && selectionsIn(snapshot);
    return made.map((pool) => (selections ? { ...pool, selections } : pool));
  };
  const types = opened(poolsOfTypes({ ...whole, ...snapshot }, zones));
  const groups = withoutStatedLabels(opened((whole.groups ?? []).map((pool) => ({ ...pool, zones }))));
  const ofOptions = types.length + groups.length > 0 ? groups : opened(poolOfOptions(snapshot, options, spec, zones));
  const stated = [...snapshot.pools, ...poolsOfProfiles(snapshot)];
  // Options add to what a kubelet has told. Only a pool that selects Nodes takes its place.
  const ofKubelets = stated.some(({ count }) => count === undefined) ? [] : poolsOfReports(snapshot);
  const isOfAll = ({ count, nodeSelector }: NodePool): boolean => count === undefined && !nodeSelector;
  // Options that make new nodes say nothing of those that are there.
  const ofNodes = ofOptions.length > 0 ? { ...snapshot, description: reported } : snapshot;
  const others = stated.length + ofOptions.length > 0;
  const inDoubt = [...stated, ...ofOptions].some(isOfAll) ? [] : poolInDoubt(ofNodes, others ? 'other-nodes' : 'node');
  const pools = [...stated, ...ofKubelets, ...ofOptions, ...inDoubt];
  limit('pools', pools.length);
  limit(
    'nodes',
    pools.reduce((sum, { count = 0 }) => sum + count, nodes.length),
  );
  const twin = pools.find(({ name }, index) => pools.findIndex((other) => other.name === name) < index);
  if (twin) refuse(`there are two pools named "${twin.name}"`, { at: twin.source, remedy: 'Rename one.' });
  for (const raised of [spec, snapshot]) for (const found of raised.warnings) warnings.push(found);

  const workloads = scaledTo(snapshot.workloads, options);
  const ignored = (options.ignoreResource ?? []).map(globMatcher);
  const ignores = (resource: string): boolean => ignored.some((matches) => matches(resource));
  // Only a pool that is the whole cluster may have devices that it does not name; among several, each names its own.
  const isSole = nodes.length === 0 && pools.length + Math.min(1, types.length) === 1;
  const asking = ({ template }: Workload): Pod => withNetworkDevices(template, snapshot.objects);
  const pods = isSole
    ? flatten(workloads.map((workload) => Array<Pod>(workload.replicas).fill(asking(workload))))
    : samplesOf(workloads.map(asking));
  const labelsOf = ({ labels, nodeSelector }: NodePool): Labels | undefined =>
    isSole && labels.size === 0 ? undefined : new Map([...labels, ...(nodeSelector ?? [])]);
  const isLeftToExtender = ({ spec }: Pod): boolean => ignored.length > 0 && resourcesOf(spec).some(ignores);
  const scheduled = isSole ? pods.filter((pod) => !pod.nodeName && !isLeftToExtender(pod)) : [];
  const specOf = (own: NodeDescription, pool: NodePool): NodeSpec =>
    resume(resolve(own), pool.description === description && nodes.length <= 1 ? presence : undefined);
  const candidatesFor = (own: NodeDescription, pool: NodePool): Candidates =>
    candidatesOf(
      [
        version,
        { origin: 'platform', isToBuy: options.addNodes && pool.count !== undefined },
        ...inCluster(own, snapshot.objects, pods, labelsOf(pool)),
      ],
      pods,
      withoutServed(scheduled, snapshot.objects, () => spec),
      (one) => specOf(one, pool),
    );
  const kinds = kindsOf(nodes, pools, candidatesFor, warnings);

  if (options.addNodes) refuseExampleToBuy(kinds);
  const offers = offersOf(types, candidatesFor, warnings);
  const isZoned = [...ofOptions, ...types].some((pool) => pool.zones.length > 0);
  const assumedZones = isZoned ? [`new nodes go to the zones ${firstFew(zones, 6)} in turn`] : [];

  // A live workload beside its pods takes part here, and the classes that it names exist.
  const { objects, assumptions } = withAssumedClasses(snapshot.objects, workloads);
  const taking = new Set(workloads.map(({ kind, name }) => `${kind} ${name}`));
  const skipped = snapshot.skipped.filter(
    ({ kind, name, why }) => !(why === SUPERSEDED && taking.has(`${kind} ${name}`)),
  );
  const manifests = {
    ...snapshot,
    workloads,
    objects,
    skipped,
    assumptions: [...snapshot.assumptions, ...assumptions, ...assumedZones],
  };
  return { manifests, kinds, offers, ignores, spec, oneNode: state && { state, hostname: live?.capture?.hostname } };
}
