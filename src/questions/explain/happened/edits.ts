/** Tries a change to a live pod's manifest: it is made again on its node, and the files that it gets are read. */
import { EmulatedNode } from '../../../node/emulated-node.js';
import { type Pod, podKey, type StoredPod } from '../../../pod/pod.js';
import type { Setup } from '../../../setup/setup.js';
import { type Fix, fixOf } from '../fixes/fix.js';
import type { Suggestion } from '../fixes/suggestion.js';
import { Trials } from '../fixes/trial.js';
import { type ExplainedCgroup, explainPodCgroups } from '../values.js';
import type { Scene } from './scene.js';

/** The pod as its controller would make it again. Only a LimitRange has more to say to it than it had the first time. */
export const madeAgain = (pod: Pod, { objects }: Setup): Pod => ({
  ...pod,
  spec: { ...pod.spec },
  status: undefined,
  terminating: false,
  isCopy: !objects.limitRanges.some(({ namespace }) => namespace === pod.namespace),
});

interface Alone {
  readonly pod: StoredPod;
  /** A file of a container's cgroup or, with no container, of the pod's. */
  read(file: string, container?: string): string | undefined;
}

/** The pod on an empty node like its own. Undefined if it does not run even there. */
export function alone(setup: Setup, pod: Pod): Alone | undefined {
  const node = new EmulatedNode({ ...setup, spec: { ...setup.spec, state: undefined } });
  const [result] = node.create([pod]);
  const stored = node.admitter.get(podKey(pod));
  if (!stored || !result?.ok) return undefined;
  const cgroups = explainPodCgroups(node, podKey(pod));
  const of = (container: string | undefined): ExplainedCgroup | undefined =>
    container === undefined
      ? cgroups[0]
      : cgroups.find(({ owner }) => owner === `container:${podKey(pod)}/${container}`);
  return { pod: stored, read: (file, container) => of(container)?.values.find(({ field }) => field === file)?.text };
}

/** `change` is given the pod as stored. `effect` words what the trial showed, or finds that it did not help. */
export function tryEdit(
  { setup, real, pod }: Scene,
  change: (stored: StoredPod) => Suggestion,
  effect: (edited: Alone) => string | undefined,
): Fix[] {
  const subject = setup && madeAgain(pod, setup);
  const before = setup && subject && alone(setup, subject);
  if (!setup || !subject || !before) return [];
  const others = real ? setup.pods.filter(({ uid }) => uid !== pod.uid) : [];
  const suggestion = change(before.pod);
  const trial = new Trials({ ...setup, pods: [...others, subject] }, subject).run([suggestion]);
  const edited = trial.outcome === 'works' && alone(setup, suggestion.manifest?.apply(subject) ?? subject);
  const words = edited && effect(edited);
  if (!edited || !words) return [];
  const { qosClass } = edited.pod;
  const lost = qosClass === before.pod.qosClass ? '' : ` It becomes ${qosClass}, and is ${before.pod.qosClass} now.`;
  return [fixOf([suggestion], `${real ? 'Its node' : 'An example node'} admits it, ${words}.${lost}`)];
}
