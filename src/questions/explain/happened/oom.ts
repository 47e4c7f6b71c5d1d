/** An OOM kill: whose limit it was, and what else counts against that. The status says neither. */

import { METRICS } from '../../../input/reports/samples.js';
import { capitalised, containerText } from '../../../model/phrases.js';
import { amountOf } from '../../../model/resources.js';
import { plural, printBytes } from '../../../model/units.js';
import { allContainers, type Container, runningContainers } from '../../../pod/pod.js';
import { aggregateLimits } from '../../../pod/totals.js';
import type { Trouble } from '../../../pod/troubles.js';
import type { Fix } from '../fixes/fix.js';
import { limitChange, resizeChange } from '../fixes/resource-edits.js';
import type { ExplainedCause } from '../topology-causes.js';
import { listText } from '../words.js';
import { alone, madeAgain, tryEdit } from './edits.js';
import { type Diagnosis, MISSING } from './finding.js';
import type { Scene } from './scene.js';

type Scope = 'container' | 'pod' | 'node';

/** A cgroup that was killed at its limit has been at least this near to it. */
const NEAR = 0.95;
/** The kubelet reports a kill of the whole node's within this many milliseconds. */
const SOON = 60_000;

const cause = (kind: string, text: string): ExplainedCause => ({ kind, text, resource: 'memory' });

function nodeRanOut({ cluster, node, pod }: Scene, { name }: Container): boolean {
  const { ended, lastEnded } = pod.status?.containers?.get(name) ?? {};
  const killed = Date.parse((ended ?? lastEnded)?.finishedAt ?? '');
  return cluster
    .eventsOfNode(node)
    .some(({ reason, time }) => reason === 'SystemOOM' && !(Math.abs(Date.parse(time ?? '') - killed) > SOON));
}

interface Limits {
  /** In bytes; 0 for none. */
  readonly own: number;
  readonly pod: number;
  /** The most that the pod's cgroup has held, which outlives its containers. */
  readonly peak: number | undefined;
}

/** The limits that it can have been, likeliest first. */
function scopesOf(scene: Scene, container: Container, { own, pod, peak }: Limits): Scope[] {
  const { spec } = scene.pod;
  const isShared =
    runningContainers(spec).some(({ resources }) => !resources.limits.has('memory')) ||
    amountOf(aggregateLimits(spec), 'memory') > pod;
  const reached = (limit: number): boolean => limit > 0 && (peak === undefined || peak >= NEAR * limit);
  const scopes: Scope[] = [];
  if (reached(own)) scopes.push('container');
  if (reached(pod) && isShared) scopes[peak === undefined ? 'push' : 'unshift']('pod');
  return scopes.length === 0 || (peak === undefined && nodeRanOut(scene, container)) ? ['node', ...scopes] : scopes;
}

function alsoCounted(scene: Scene, container: Container, scope: Scope): ExplainedCause[] {
  const { pod, setup } = scene;
  const tmpfs = pod.spec.volumes.flatMap(({ name, emptyDir }) =>
    emptyDir?.inMemory ? `${name}${emptyDir.sizeLimit ? ` (up to ${emptyDir.sizeLimit})` : ''}` : [],
  );
  const others = runningContainers(pod.spec).filter(({ name }) => name !== container.name);
  const files = scope === 'pod' && setup && scene.knowsSettings ? alone(setup, madeAgain(pod, setup)) : undefined;
  const protectedOnes = others.flatMap((other) => {
    const least = Number(files?.read('memory.min', other.name) ?? 0);
    return least > 0 ? `${printBytes(least)} of ${containerText(other)}` : [];
  });
  const inUse = ({ name }: Container): string => {
    const last = scene.cluster.samplesOf(pod).findLast((one) => one.name === METRICS.memory && one.container === name);
    return last ? ` (${printBytes(last.value)} in use)` : '';
  };
  const sharers = scope === 'pod' ? others.map((other) => `${containerText(other)}${inUse(other)}`) : [];
  return [
    tmpfs.length > 0 &&
      cause(
        'tmpfs',
        `Files in the memory-backed emptyDir ${listText(tmpfs)} count as memory of whichever container wrote them. A restart does not remove them, and they still count against the pod.`,
      ),
    sharers.length > 0 && cause('other-containers', `That limit is shared with ${listText(sharers)}.`),
    protectedOnes.length > 0 &&
      cause('memory-min', `memory.min keeps ${listText(protectedOnes)} from being reclaimed, page cache included.`),
  ].flatMap((one) => one || []);
}

function evidence(scopes: readonly Scope[], { own, pod, peak }: Limits, isReported: boolean): string {
  const [scope, other] = scopes;
  const peaked = peak === undefined ? '' : `The pod's memory has peaked at ${printBytes(peak)}`;
  if (scope === 'node') {
    const how =
      own + pod === 0 ? 'Neither it nor its pod has a memory limit' : peaked && `${peaked}, below any limit of its own`;
    const signs = [how, isReported && 'The node reported a SystemOOM'].flatMap((sign) => (sign ? `${sign}. ` : []));
    return `${signs.join('')}When the node, or all its pods together, run out, the kernel kills by memory held and oom_score_adj, so the victim need not be the one that grew.`;
  }
  if (other)
    return `It can also have been ${other === 'pod' ? `the pod's limit of ${printBytes(pod)}` : `its own limit of ${printBytes(own)}`}; the status does not say.`;
  return peaked
    ? `${peaked}, which bears that out.`
    : 'The status does not say which limit it was. This is its tightest, and nothing given says that the node ran out.';
}

function fixesFor(scene: Scene, container: Container, scope: Scope, limits: Limits): Fix[] {
  if (scope === 'node') {
    const amount = 2 ** 20 * Math.ceil((limits.peak ?? 0) / 2 ** 20);
    if (amount <= amountOf(container.resources.requests, 'memory')) return [];
    const cost = "That is the pod's peak, which the scheduler then keeps free for it.";
    return tryEdit(
      scene,
      (pod) => resizeChange('resources', pod, { container, resource: 'memory', amount }, cost),
      ({ read }) => `and oom_score_adj of ${container.name} is ${read('oom_score_adj', container.name)}`,
    );
  }
  const [holder, limit] = scope === 'pod' ? [undefined, limits.pod] : [container, limits.own];
  const cost = 'A kill hides how much it needs, so this is a first step: measure it with `cgplan tune --usage`.';
  return [2, 1.25].reduce<Fix[]>((found, factor) => {
    const amount = 2 ** 20 * Math.ceil((factor * limit) / 2 ** 20);
    if (found.length > 0) return found;
    return tryEdit(
      scene,
      (pod) => limitChange(pod, { container: holder, resource: 'memory' }, amount, cost),
      ({ read }) =>
        `and memory.max of ${holder?.name ?? 'the pod'} is ${printBytes(Number(read('memory.max', holder?.name) ?? amount))}`,
    );
  }, []);
}

export function diagnoseOom(scene: Scene, trouble: Trouble): Diagnosis {
  const { pod, cluster } = scene;
  const container = allContainers(pod.spec).find(({ name }) => name === trouble.container);
  if (!container) return { ...trouble, summary: 'A debug container ran out of memory.', causes: [], missing: [] };
  const status = pod.status?.containers?.get(container.name);
  const peaks = cluster
    .samplesOf(pod)
    .filter((one) => one.name === METRICS.peakMemory && !one.container && one.value > 0);
  const limits: Limits = {
    own: Number(amountOf((status?.resources ?? container.resources).limits, 'memory')),
    pod: Number(amountOf(pod.spec.resources?.limits, 'memory')),
    peak: peaks.length > 0 ? peaks.reduce((most, { value }) => Math.max(most, value), 0) : undefined,
  };
  const scopes = scopesOf(scene, container, limits);
  const [scope = 'node'] = scopes;
  const where = {
    container: `at its own memory limit of ${printBytes(limits.own)}`,
    pod: `at its pod's memory limit of ${printBytes(limits.pod)}`,
    node: 'when its node ran out of memory',
  }[scope];
  const { restarts = 0, waiting, ended, lastEnded } = status ?? {};
  const { finishedAt, startedAt } = ended ?? lastEnded ?? {};
  const seconds = (Date.parse(finishedAt ?? '') - Date.parse(startedAt ?? '')) / 1000;
  const history = [
    finishedAt && `killed at ${finishedAt}${seconds >= 0 ? `, ${seconds}s after it started` : ''}`,
    restarts > 0 && `restarted ${plural(restarts, 'time')}`,
    waiting ? `now in ${waiting}` : !ended && 'running again',
  ].flatMap((part) => part || []);
  return {
    ...trouble,
    message: history.join('; ') || undefined,
    summary: `${capitalised(containerText(container))} was killed ${where}.`,
    causes: [
      cause(`${scope}-limit`, evidence(scopes, limits, nodeRanOut(scene, container))),
      ...alsoCounted(scene, container, scope),
    ],
    missing: limits.peak === undefined ? [MISSING.peak(scene.node)] : [],
    fixes: () => fixesFor(scene, container, scope, limits),
  };
}
