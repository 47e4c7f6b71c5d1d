/** A pod that has no node: the scheduler's own message, reproduced node by node. */

import { Admitter } from '../../../api/admitter.js';
import { amountOf } from '../../../model/resources.js';
import { plural, printAmount } from '../../../model/units.js';
import { lastFailureToSchedule } from '../../../pod/events.js';
import { type Pod, podKey } from '../../../pod/pod.js';
import { hasUsualFilters } from '../../../pod/scheduling.js';
import { podRequests } from '../../../pod/totals.js';
import type { Trouble } from '../../../pod/troubles.js';
import type { Shortage } from '../../../scheduler/filters.js';
import type { FitCluster, PendingPod } from '../../fit/cluster.js';
import { firstGuess } from '../../fit/doubts.js';
import { inputsOf } from '../../fit/inputs.js';
import type { Setback } from '../../fit/result.js';
import { summarise } from '../../fit/summary.js';
import { tryOn } from '../../fit/trial.js';
import { Explainer } from '../../fit/why.js';
import { schedulingFixes } from '../fixes/scheduling.js';
import { amountText, listText } from '../words.js';
import { type Diagnosis, MISSING, type Replay, wholePod } from './finding.js';
import type { Scene } from './scene.js';

const MAX_NODES_SHOWN = 12;

/** The count of nodes and the filters' reasons, without what preemption made of them. Versions word taints differently. */
function reasonsIn(message: string): { nodes: number; reasons: [count: number, reason: string][] } | undefined {
  const [, nodes, list = ''] =
    /^0\/(\d{1,9}) nodes are available: (.*?)\.?(?: (?:no new claims|still not sched|preemption:).*)?$/s.exec(
      message,
    ) ?? [];
  const counts = new Map<string, number>();
  for (const item of list.replace(/ ?\{[^}]*\}/g, '').split(/, (?=\d+ )/)) {
    const [, count = nodes, reason = ''] = /^(?:(\d{1,9}) )?(.*)$/s.exec(item) ?? [];
    const plain = reason.replace(/taint\(s\)$/, 'taint');
    counts.set(plain, (counts.get(plain) ?? 0) + Number(count));
  }
  return nodes === undefined
    ? undefined
    : { nodes: Number(nodes), reasons: [...counts].map(([reason, count]) => [count, reason]) };
}

function statedSummary({ spec }: Pod, message: string | undefined): string {
  const stated = reasonsIn(message ?? '');
  if (!stated) return message ? 'The scheduler has found no node for it.' : 'No word of the scheduler on it is given.';
  const parts = stated.reasons.map(([count, reason]) => {
    const resource = /^Insufficient (\S+)$/.exec(reason)?.[1];
    const which = `${count === stated.nodes && count > 1 ? 'all ' : ''}${plural(count, 'node')}`;
    return resource
      ? `${which} ${count === 1 ? 'has' : 'have'} less than its ${amountText(resource, Number(amountOf(podRequests(spec), resource)))} unrequested`
      : reason.startsWith('node(s) ')
        ? `${which} ${reason.slice('node(s) '.length).replace(/^were/, count === 1 ? 'was' : 'were')}`
        : `${reason} (${which})`;
  });
  return `No node takes it: ${listText(parts)}.`;
}

function tooLarge({ resource, request, requested, allocatable }: Shortage): string {
  const own =
    request > allocatable ? '' : `, of which its DaemonSet and static pods take ${printAmount(resource, requested)}`;
  const has = allocatable > 0 ? `the closest has ${printAmount(resource, allocatable)} for pods${own}` : 'none has any';
  return `It requests ${amountText(resource, request)}, which no node that it may use can ever give: ${has}.`;
}

/** The nearest nodes first, then others. */
function everyNode(
  cluster: FitCluster,
  explainer: Explainer,
  pending: PendingPod,
  { nearest }: Setback,
): Setback['nearest'] {
  if (!nearest || pending.only !== undefined) return nearest;
  const others = [...cluster.fitNodes.keys()].filter(
    (node) => !nearest.some((near) => near.node === cluster.nameOf(node)),
  );
  return [
    ...nearest,
    ...others
      .slice(0, MAX_NODES_SHOWN - nearest.length)
      .flatMap((only) => explainer.pending({ ...pending, only }).nearest ?? []),
  ];
}

function replayOf(stated: string | undefined, own: string | undefined, nodes: number): Replay {
  const [theirs, ours] = [reasonsIn(stated ?? ''), reasonsIn(own ?? '')];
  const reproduced =
    theirs !== undefined &&
    JSON.stringify([theirs.nodes, theirs.reasons.sort()]) === JSON.stringify([ours?.nodes, ours?.reasons.sort()]);
  if (reproduced) return { reproduced, now: 'refused', text: `Reproduced on the ${plural(nodes, 'node')} given.` };
  const now = theirs && theirs.nodes > nodes ? 'undecided' : 'refused';
  return {
    reproduced,
    now,
    text: `${stated ? 'Not reproduced word for word. ' : ''}On the ${plural(nodes, 'node')} given, the scheduler says: ${own}`,
  };
}

export function diagnosePending({ pod, cluster: known, replays }: Scene, stated: Trouble): Diagnosis {
  const event = lastFailureToSchedule(known.eventsOf(pod));
  const trouble = {
    ...stated,
    reason: stated.reason ?? (event && 'Unschedulable'),
    message: stated.message ?? event?.message,
  };
  const { schedulingGates: gates = [], schedulerName } = pod.spec;
  if (gates.length > 0 || trouble.reason === 'SchedulingGated') {
    const summary = `The scheduler leaves it alone until its scheduling gates are removed${gates.length > 0 ? `: ${listText(gates)}` : ''}.`;
    return { ...trouble, summary, causes: [], missing: [] };
  }
  const { snapshot } = known;
  const nominated = pod.status?.nominatedNodeName;
  const summary = `${statedSummary(pod, trouble.message)}${nominated ? ` Pods on ${nominated} are being preempted for it.` : ''}`;
  const told = { ...trouble, summary, causes: [], missing: [] };
  if (snapshot.nodes.length === 0) return { ...told, missing: [MISSING.cluster()] };
  if (!replays || !hasUsualFilters(schedulerName)) return told;

  const names = new Set(snapshot.nodes.map(({ name }) => name));
  const bound = snapshot.workloads.filter(({ kind, template }) => kind === 'Pod' && names.has(template.nodeName ?? ''));
  const own = {
    kind: 'Pod',
    namespace: pod.namespace,
    name: pod.name,
    replicas: 1,
    template: { ...pod, owner: pod.owner?.kind === 'DaemonSet' ? pod.owner : undefined },
  };
  const workloads = [...bound.map((one) => (one.controller ? { ...one, controller: undefined } : one)), own];
  const inputs = inputsOf(
    { ...snapshot, cluster: undefined, workloads, description: snapshot.description.filter(({ state }) => !state) },
    { manifests: [] },
    [],
  );
  const { groups, placing } = tryOn(firstGuess, inputs, { manifests: [] }, []);
  placing.close();
  const { cluster } = placing;
  const explainer = new Explainer(cluster);
  const group = groups.find(({ members }) => members.some(({ fate }) => fate?.name === podKey(pod)));
  const { pods: [fate] = [], workload } = group ? summarise(group, placing, explainer) : {};
  const [setback] = workload?.setbacks ?? [];
  const isPartial =
    bound.length === 0 ||
    snapshot.unknownPods.some(({ isUnread }) => isUnread) ||
    (reasonsIn(trouble.message ?? '')?.nodes ?? 0) > names.size;
  const lacksAffinity = pod.described !== undefined && /affinity|spread/.test(trouble.message ?? '');
  const missing = [
    ...(isPartial ? [MISSING.cluster()] : []),
    ...(lacksAffinity ? [wholePod(pod, 'its affinity')] : []),
  ];
  const adopted = new Admitter(inputs.spec, inputs.manifests.objects).adopt(pod);
  if (!fate || !adopted.accepted) return { ...told, missing };
  if (setback?.outcome !== 'pending') {
    const isSure = missing.length === 0 && fate.outcome === 'placed' && !pod.described;
    const text = `${trouble.message ? 'Not reproduced: with' : 'With'} the nodes and pods given, ${fate.node ? `the scheduler gives it ${fate.node}${fate.victims ? `, by evicting ${listText(fate.victims)}` : ''}` : `it is ${fate.outcome}`}.`;
    const replay = { reproduced: false, now: isSure ? 'accepted' : 'undecided', text } as const;
    return { ...told, replay, missing: missing.length > 0 || isSure ? missing : [MISSING.cluster()] };
  }
  const pending = { pod: adopted.pod };
  const replay = replayOf(trouble.message, fate.message, names.size);
  const { prospect } = setback;
  const [most] =
    prospect?.ever === false && prospect.cause === 'too-large' && replay.now === 'refused' ? prospect.shortages : [];
  return {
    ...told,
    summary: most ? tooLarge(most) : trouble.message ? summary : statedSummary(pod, fate.message),
    scheduling: { ...setback, nearest: everyNode(cluster, explainer, pending, setback) },
    replay,
    missing,
    fixes: () =>
      schedulingFixes(
        cluster,
        adopted.pod,
        (setback.nearest ?? []).map(({ node }) => node),
      ),
  };
}
