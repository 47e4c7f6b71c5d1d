/** An eviction: the signal or limit, whose it was, and why this pod. The kubelet's message is all there is to go by. */
import { capitalised, containerText } from '../../../model/phrases.js';
import { Quantity } from '../../../model/quantity.js';
import { amountOf } from '../../../model/resources.js';
import { plural, printBytes } from '../../../model/units.js';
import { allContainers, type Container, isFinished, type Pod, podKey, sourceOfField } from '../../../pod/pod.js';
import { priorityOf } from '../../../pod/priority.js';
import { aggregateTerms, podLimits } from '../../../pod/totals.js';
import type { Trouble } from '../../../pod/troubles.js';
import { MIB } from '../../../util/numbers.js';
import type { Fix } from '../fixes/fix.js';
import { limitChange, quantityOf, resized } from '../fixes/resource-edits.js';
import type { Suggestion } from '../fixes/suggestion.js';
import { listText } from '../words.js';
import { tryEdit } from './edits.js';
import type { Diagnosis } from './finding.js';
import type { Scene } from './scene.js';

type Account = Pick<Diagnosis, 'summary' | 'causes' | 'fixes'>;

const STORAGE = 'ephemeral-storage';
const NO_PRESSURE =
  'The limit is its own, so neither the node nor other pods had a part. No write fails at it: the kubelet measures now and then, and evicts the whole pod.';
const FIRST_STEP = 'The message does not say how much it wrote, so this is a first step.';

function bytesOf(text: string | undefined): number {
  const amount = Quantity.tryParse(text ?? '');
  return amount instanceof Quantity ? Number(amount.value) : 0;
}

function largerVolume({ spec }: Pod, name: string, sizeLimit: Quantity): Suggestion {
  const path = ['volumes', spec.volumes.findIndex((volume) => volume.name === name), 'emptyDir', 'sizeLimit'];
  const apply = (pod: Pod): Pod => {
    const volumes = pod.spec.volumes.map((one) =>
      one.name === name && one.emptyDir ? { ...one, emptyDir: { ...one.emptyDir, sizeLimit } } : one,
    );
    return { ...pod, spec: { ...pod.spec, volumes } };
  };
  return {
    kind: 'resources',
    summary: `Raise the sizeLimit of volume ${name} to ${sizeLimit}.`,
    cost: FIRST_STEP,
    manifest: {
      edits: [{ path: ['spec', ...path], value: `${sizeLimit}` }],
      of: spec.source,
      at: sourceOfField(spec, path),
      apply,
    },
  };
}

function byVolume(scene: Scene, name: string, limit: string): Account {
  const amount = 2 * bytesOf(limit);
  const room = ({ pod }: { pod: Pod }): string | undefined => {
    const most = Math.min(amount, Number(podLimits(pod.spec).get(STORAGE)?.value ?? amount));
    return most > bytesOf(limit) ? `and the volume may hold ${printBytes(most)}` : undefined;
  };
  const isThere = scene.pod.spec.volumes.some((volume) => volume.name === name);
  return {
    summary: `Its emptyDir volume ${name} grew past its sizeLimit of ${limit}.`,
    causes: [{ kind: 'volume-limit', text: NO_PRESSURE, resource: STORAGE }],
    fixes: () => (isThere ? tryEdit(scene, (pod) => largerVolume(pod, name, quantityOf(STORAGE, amount)), room) : []),
  };
}

function storageFix(scene: Scene, container: Container | undefined, amount: number): Fix[] {
  if (!container) return [];
  return tryEdit(
    scene,
    (pod) => limitChange(pod, { container, resource: STORAGE }, amount, FIRST_STEP),
    ({ pod }) => `and the pod may write ${printBytes(amountOf(podLimits(pod.spec), STORAGE))} in all`,
  );
}

function byPodLimit(scene: Scene, limit: string): Account {
  const { spec } = scene.pod;
  const stating = aggregateTerms(spec, 'limits', STORAGE);
  const silent = spec.containers.filter(({ resources }) => !resources.limits.has(STORAGE));
  const whose = listText(stating.map((one) => `${containerText(one)} (${one.resources.limits.get(STORAGE)})`));
  const sum =
    "A pod's limit is the sum of those that its containers state, and all their files, logs and emptyDir volumes count against it.";
  const bound =
    silent.length > 0 && stating.length > 0
      ? ` So it also binds ${listText(silent.map(containerText))}, with no limit of ${silent.length === 1 ? 'its' : 'their'} own.`
      : '';
  const [raised = spec.containers[0]] = silent;
  return {
    summary: `It wrote more than its storage limit of ${limit}${whose && `, which comes from ${whose}`}.`,
    causes: [{ kind: 'pod-limit', text: `${sum}${bound} ${NO_PRESSURE}`, resource: STORAGE }],
    fixes: () => storageFix(scene, raised, Number(amountOf(raised?.resources.limits, STORAGE)) + bytesOf(limit)),
  };
}

function byContainerLimit(scene: Scene, name: string, limit: string): Account {
  const container = allContainers(scene.pod.spec).find((one) => one.name === name);
  const text = `Its writable layer and its logs count, and volumes do not. ${NO_PRESSURE}`;
  return {
    summary: `${capitalised(containerText(container ?? { role: 'app', name }))} wrote more than its storage limit of ${limit}.`,
    causes: [{ kind: 'container-limit', text, resource: STORAGE }],
    fixes: () => storageFix(scene, container, 2 * bytesOf(limit)),
  };
}

const SIGNALS: Readonly<Record<string, string>> = {
  memory: 'memory.available',
  [STORAGE]: 'nodefs.available or imagefs.available',
  inodes: 'nodefs.inodesFree or imagefs.inodesFree',
  pids: 'pid.available',
};

function whyThisPod({ pod, neighbours }: Scene, resource: string, excesses: readonly string[]): string {
  const priority = priorityOf(pod);
  if (resource === 'pids' || resource === 'inodes')
    return `Pods go by lowest priority, and then by the most ${resource} in use. This one has priority ${priority}.`;
  const lower = neighbours.filter(
    (other) => !isFinished(other) && other.described !== 'row' && priorityOf(other) < priority,
  );
  const spared =
    lower.length > 0 && excesses.length > 0
      ? ` ${plural(lower.length, 'pod')} of lower priority, such as ${lower.map(podKey)[0]}, stayed within ${lower.length === 1 ? 'its request' : 'their requests'} or came later.`
      : '';
  const own =
    excesses.length > 0
      ? `${capitalised(listText(excesses))}.`
      : 'The message names no container above its request, so the excess was in its volumes, or no pod had any.';
  return `${own} Pods above their request go first: by lowest priority (this one has ${priority}), then by how far above. The QoS class plays no part.${spared}`;
}

function byPressure(scene: Scene, resource: string, message: string): Account {
  const [, threshold, available] = /Threshold quantity: (\S+), available: (\S+?)\.(?: |$)/.exec(message) ?? [];
  const uses = [
    ...message.matchAll(/Container (\S+) was using (\w+), (?:request is|which exceeds its request of) ([\w.]*\w)/g),
  ].map(([, name = '', used, request]) => ({ name, used: bytesOf(used), request }));
  const excesses = uses.map(
    ({ name, used, request }) =>
      `container ${name} used ${printBytes(used)} ${request === '0' ? 'with no request' : `against a request of ${request}`}`,
  );
  const [left, least] = [available, threshold].map((amount) =>
    resource === 'pids' || resource === 'inodes' ? amount : printBytes(bytesOf(amount)),
  );
  const signal = `The signal is ${Object.hasOwn(SIGNALS, resource) ? SIGNALS[resource] : resource}${threshold ? `: ${left} was left, below the kubelet's threshold of ${least}` : ''}.`;
  const [first, ...rest] = uses.flatMap(({ name, used }) => {
    const container = allContainers(scene.pod.spec).find((one) => one.name === name);
    return container ? { container, resource, amount: MIB * Math.ceil(used / MIB) } : [];
  });
  const fixes = (): Fix[] => {
    // The pod is ranked with its volumes, whose use the message leaves out.
    const hasVolumes = resource === STORAGE && scene.pod.spec.volumes.some(({ emptyDir }) => emptyDir);
    if (!first || hasVolumes) return [];
    const parts = [first, ...rest].map(
      ({ container, amount }) => `${containerText(container)} to ${quantityOf(resource, amount)}`,
    );
    const summary = `Raise the ${resource} request of ${listText(parts)}, which is what it used.`;
    return tryEdit(
      scene,
      (pod) => ({ kind: 'resources', summary, manifest: resized(pod, [first, ...rest]) }),
      () => 'and at that use it goes after every pod that is above its request',
    );
  };
  return {
    summary: `Its node was low on ${resource}${excesses[0] ? `, and ${excesses[0]}` : ''}.`,
    causes: [
      { kind: 'node-pressure', text: signal, resource },
      { kind: 'ranking', text: whyThisPod(scene, resource, excesses), resource },
    ],
    fixes,
  };
}

function accountOf(scene: Scene, message: string): Account {
  const [, volume, size = ''] = /^Usage of EmptyDir volume "(.+?)" exceeds the limit "(.+?)"/.exec(message) ?? [];
  if (volume) return byVolume(scene, volume, size);
  const [, total] = /exceeds the total limit of containers ([\w.]*\w)/.exec(message) ?? [];
  if (total) return byPodLimit(scene, total);
  const [, container, limit = ''] =
    /^Container (\S+) exceeded its local ephemeral storage limit "(.+?)"/.exec(message) ?? [];
  if (container) return byContainerLimit(scene, container, limit);
  const [, resource] = /^The node was low on resource: \[?([\w-]+)/.exec(message) ?? [];
  return resource
    ? byPressure(scene, resource, message)
    : { summary: 'Its status names no signal or limit.', causes: [] };
}

export function diagnoseEviction(scene: Scene, trouble: Trouble): Diagnosis {
  const message =
    trouble.message || scene.cluster.eventsOf(scene.pod).findLast(({ reason }) => reason === 'Evicted')?.message;
  return { ...trouble, message, ...accountOf(scene, message ?? ''), missing: [] };
}
