/** A pod that its kubelet turned away: why it did then, and whether it would now. */
import { Admitter } from '../../../api/admitter.js';
import { isExtended, isHugepages } from '../../../model/resources.js';
import { plural } from '../../../model/units.js';
import { allContainers, looseKey, podKey, type StoredPod } from '../../../pod/pod.js';
import { podRequests } from '../../../pod/totals.js';
import type { Trouble } from '../../../pod/troubles.js';
import { layerOfSets } from '../../../setup/settings.js';
import type { Setup } from '../../../setup/setup.js';
import { admissionFixes } from '../fixes/admission.js';
import type { Fix } from '../fixes/fix.js';
import { Trials } from '../fixes/trial.js';
import { explainRejection, shortageCause, shortageIn } from '../rejection.js';
import type { ExplainedCause } from '../topology-causes.js';
import { amountText, listText } from '../words.js';
import { madeAgain } from './edits.js';
import { type Diagnosis, MISSING, type Replay } from './finding.js';
import { castOf, type Past, pastsOf, pinnedCounts } from './pasts.js';
import { Scene } from './scene.js';

/** The resource managers give these, and nothing can be said of them without the kubelet's settings. */
const BY_MANAGERS = /^(?:TopologyAffinity|SMTAlignment|UnexpectedAdmission|EmptyPodSharedPool)Error$/;

/** Each replay of a fix is made on every history, so only the first few count there. */
const MAX_TRIED_PASTS = 12;

function alignedNeeds({ pod }: Scene): string {
  const isPinned = pod.status?.qosClass === 'Guaranteed';
  const hasWholeCpus = [pod.spec, ...allContainers(pod.spec)].some(
    ({ resources }) => resources?.requests.get('cpu')?.isWhole,
  );
  const needs = [...podRequests(pod.spec)].flatMap(([resource, amount]) => {
    const counts =
      resource === 'cpu'
        ? isPinned && hasWholeCpus
        : isExtended(resource) || (isPinned && (resource === 'memory' || isHugepages(resource)));
    return counts ? amountText(resource, Number(resource === 'cpu' ? amount.milli : amount.value)) : [];
  });
  return listText(needs) || 'resources';
}

/** The device manager counts before it aligns, so this needs none of the kubelet's settings. */
function deviceShortageIn(message = ''): ExplainedCause | undefined {
  const [, resource, requested, available] =
    /devices unavailable for (\S+)\. Requested: (\d{1,9}), Available: (\d{1,9})/.exec(message) ?? [];
  if (!resource) return undefined;
  return {
    kind: 'does-not-fit',
    resource,
    shortfall: Number(requested) - Number(available),
    text: `It needs ${amountText(resource, Number(requested))}, and the kubelet had ${available} healthy and free. A scheduler sends a pod only where it counts enough: a device failed, a pod that had just ended still held one, or this pod named its node itself.`,
  };
}

/** As far as the status alone tells. */
function statedCause(scene: Scene, { reason = '', message = '' }: Trouble): ExplainedCause {
  const shortage = shortageIn(message);
  if (shortage) return shortageCause(shortage);
  const ofDevices = deviceShortageIn(message);
  if (ofDevices) return ofDevices;
  const [, conditions] = /The node had condition: \[?([\w ]+)/.exec(message) ?? [];
  if (conditions)
    return {
      kind: 'node-pressure',
      text: `The node was under ${conditions} when the pod arrived, and took no such pod until that passed.`,
    };
  const [, device] = /can(?:not|'t) allocate (?:unhealthy|unregistered) devices? ([\w./-]+)/.exec(message) ?? [];
  if (device)
    return {
      kind: 'stated',
      resource: device,
      text: `The device plugin of ${device} had reported no healthy device, as when the node has just restarted. No other pod was in the way: once the plugin runs, delete this one and create it anew.`,
    };
  if (/Allocate failed due to .*(?:rpc error|rpc failed|unknown Device Plugin)/.test(message))
    return {
      kind: 'stated',
      resource: [...podRequests(scene.pod.spec).keys()].find(isExtended) ?? 'devices',
      text: 'The device plugin failed when the kubelet asked it for the devices. Neither the pod nor its neighbours are the cause: read the log of the plugin on that node, and once it works, delete this pod and create it anew.',
    };
  const texts: Readonly<Record<string, string>> = {
    TopologyAffinityError: `The kubelet could not find its ${alignedNeeds(scene)} on as few NUMA nodes as its topology policy demands. The scheduler does not look at NUMA nodes.`,
    SMTAlignmentError:
      'The kubelet gives out only whole cores (full-pcpus-only), and could not make up its CPUs from those.',
    UnexpectedAdmissionError: `The kubelet could not allocate its ${alignedNeeds(scene)}.`,
  };
  return {
    kind: 'stated',
    text: (Object.hasOwn(texts, reason) && texts[reason]) || 'The pod was bound to a node that does not meet its spec.',
  };
}

/** Pods of which only events are left, on this node or one that is not named. */
function goneFrom({ cluster, node }: Scene): string[] {
  const names = new Set(cluster.pods.map(({ name }) => name));
  const stopped = cluster.snapshot.events.filter(
    (event) => event.reason === 'Killing' && (event.node ?? node) === node && !names.has(event.name),
  );
  return [...new Set(stopped.map(looseKey))];
}

function thenText(scene: Scene, pasts: readonly [Past, ...Past[]], reproduced: boolean): string {
  const [{ supposed, met }] = pasts;
  const count = plural(
    met.pods().filter(({ described }) => described !== 'sums').length - Number(supposed !== undefined),
    'pod',
  );
  if (scene.setup?.spec.state)
    return reproduced ? 'Reproduced from what the node holds now.' : 'Not reproduced from what the node holds now.';
  if (!reproduced) return `Not reproduced with the ${count} known to have been there.`;
  if (!supposed) return `Reproduced with the ${count} that came before it, placed in order of age.`;
  const gone = goneFrom(scene);
  return [
    `Not explained by the ${count} known to have been there. It is reproduced if a pod that has gone since held ${amountText(supposed.resource, supposed.amount)}, as shown here.`,
    ...(gone.length > 0 ? [`Events tell of ${listText(gone)}, which ${gone.length === 1 ? 'has' : 'have'} gone.`] : []),
    ...(pasts.some((past) => past.supposed?.amount !== supposed.amount) ? ['Other amounts fit too.'] : []),
  ].join(' ');
}

const UNDECIDED: [Replay['now'], string] = ['undecided', 'Whether it would be admitted now is undecided.'];

function nowOf(pasts: readonly [Past, ...Past[]], pod: StoredPod, isTelling: boolean): [Replay['now'], string] {
  const [{ now, present, met }] = pasts;
  const outcomes = new Set(pasts.map((past) => past.now.outcome));
  if (outcomes.size > 1 || now.outcome === 'undecided' || (now.outcome === 'admitted' && !isTelling)) return UNDECIDED;
  if (now.outcome === 'admitted')
    return [
      'accepted',
      'It would be admitted now. A rejected pod is not tried again, so delete it and create it anew.',
    ];
  const why = (kubelet: Past['met'], answer: Past['now']): string =>
    answer.outcome === 'rejected'
      ? explainRejection(kubelet, pod, answer)
          .causes.map(({ text }) => text)
          .join(' ')
      : '';
  const isSame = why(present, now) === why(met, pasts[0].answer);
  return [
    'refused',
    isSame ? 'It would still be rejected now.' : `It would still be rejected now. ${why(present, now)}`,
  ];
}

function fixesFor(scene: Scene, setup: Setup, pasts: readonly Past[]): Fix[] {
  const { earlier, later } = castOf(scene, setup);
  const subject = madeAgain(scene.pod, setup);
  const again = { ...setup, objects: { ...setup.objects, resourceQuotas: [] }, pods: [...earlier, ...later, subject] };
  const refusing = pasts.filter(({ now }) => now.outcome !== 'admitted');
  const starts = [...refusing, ...pasts.filter((past) => !refusing.includes(past))].slice(0, MAX_TRIED_PASTS);
  const trials = new Trials(again, subject, starts);
  const arrival = trials.run([]);
  if (arrival.outcome !== 'refused' || arrival.admission.outcome !== 'rejected') return [];
  const { inTheWay } = explainRejection(arrival.before, arrival.pod, arrival.admission);
  return admissionFixes(
    trials,
    arrival,
    inTheWay.map((holder) => holder.pod),
  );
}

/** The least settings under which a kubelet gives each reason for a pod's CPUs or devices. */
const IMPLIED: Readonly<Record<string, readonly string[]>> = {
  TopologyAffinityError: ['cpuManagerPolicy=static', 'topologyManagerPolicy=single-numa-node'],
  SMTAlignmentError: ['cpuManagerPolicy=static', 'cpuManagerPolicyOptions.full-pcpus-only=true'],
  UnexpectedAdmissionError: ['cpuManagerPolicy=static'],
};

/** The reason shows which managers are on. That gives a likely cause, but neither a verdict nor a fix. */
function withImpliedSettings({ cluster, pod, knowsNeighbours }: Scene, trouble: Trouble, told: Diagnosis): Diagnosis {
  const sets = IMPLIED[trouble.reason ?? ''];
  const isOfCpus = trouble.reason !== 'UnexpectedAdmissionError' || /not enough cpus/.test(trouble.message ?? '');
  if (!sets || !isOfCpus || !knowsNeighbours) return told;
  const scene = new Scene(cluster, pod, true, [layerOfSets(sets)]);
  const found = scene.real && diagnoseRejection(scene, trouble, true);
  if (!found?.replay?.reproduced) return told;
  const lead = `The kubelet's settings are not given. Its reason suggests ${listText(sets)}, which are taken here.`;
  return {
    ...found,
    summary: `Most likely: ${found.summary}`,
    causes: [{ kind: 'stated', text: told.summary }, ...found.causes],
    replay: { ...found.replay, text: `${lead} ${found.replay.text}` },
    missing: [...told.missing, ...found.missing],
    fixes: undefined,
  };
}

export function diagnoseRejection(scene: Scene, trouble: Trouble, isSupposed = false): Diagnosis {
  const { real: setup } = scene;
  const stated = statedCause(scene, trouble);
  const isByManagers = BY_MANAGERS.test(trouble.reason ?? '');
  const needsSettings = isByManagers && !deviceShortageIn(trouble.message);
  const missing = scene.lacks('node', ...(needsSettings ? (['settings'] as const) : []), 'neighbours');
  const told: Diagnosis = { ...trouble, summary: stated.text, causes: [], missing };
  if (stated.kind === 'node-pressure' || (stated.kind === 'stated' && stated.resource)) return { ...told, missing: [] };
  const adopted = setup && new Admitter(setup.spec, setup.objects).adopt({ ...scene.pod, status: undefined });
  if (!setup || !adopted?.accepted) return told;
  if (needsSettings && !scene.knowsSettings) return withImpliedSettings(scene, trouble, told);
  const { pod } = adopted;
  // A row of a node's table does not say which of its CPUs are pinned.
  const hasRows = needsSettings && scene.neighbours.some(({ described }) => described === 'row');
  const pasts = pastsOf(scene, setup, pod, trouble.reason, isByManagers && scene.knowsNeighbours);
  const [{ met, answer, candidate }] = pasts;
  const guessesLayout =
    needsSettings &&
    new Set(setup.candidates.all.map(({ spec }) => spec.machine.nodes.length)).size > 1 &&
    pinnedCounts(scene).size === 0;
  const found =
    answer.outcome === 'rejected' && answer.reason === trouble.reason ? explainRejection(met, pod, answer) : undefined;
  const isTelling =
    scene.knowsNeighbours && !hasRows && (found !== undefined || !isByManagers || setup.spec.state !== undefined);
  const [now, nowText] = isSupposed ? UNDECIDED : nowOf(pasts, pod, isTelling);
  // The kubelet's own figures outrank those of the replay.
  const [first = stated, ...causes] = stated.kind === 'stated' ? (found?.causes ?? []) : [];
  const unsettled = needsSettings && now === 'undecided' && scene.knowsNeighbours && !isSupposed;
  return {
    ...told,
    summary: first.text,
    causes,
    shownOn: candidate,
    rejection: found && { ...found, inTheWay: found.inTheWay.filter((holder) => holder.pod !== podKey(pod)) },
    replay: {
      reproduced: found !== undefined,
      now,
      text: `${thenText(scene, pasts, found !== undefined)}${found && guessesLayout ? ' The NUMA layout is not given, and the one shown is one that gives this answer.' : ''} ${nowText}`,
    },
    missing: [
      ...missing,
      ...(guessesLayout ? [MISSING.layout()] : []),
      ...(hasRows ? [MISSING.neighbours(scene.node)] : []),
      ...(unsettled ? [(pinnedCounts(scene).size === 0 ? MISSING.pinned : MISSING.holdings)(scene.node)] : []),
    ],
    fixes: () => (pasts.some((past) => past.now.outcome !== 'admitted') ? fixesFor(scene, setup, pasts) : []),
  };
}
