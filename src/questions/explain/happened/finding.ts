/** What happened to a live pod, as results show it. */

import type { Trouble } from '../../../pod/troubles.js';
import type { Candidate } from '../../../setup/candidates.js';
import type { Setback } from '../../fit/result.js';
import type { Fix } from '../fixes/fix.js';
import type { RejectionExplanation } from '../rejection.js';
import type { ExplainedCause } from '../topology-causes.js';

export interface Missing {
  readonly fact: string;
  /** Its output is one more path for `explain`. */
  readonly command: string;
}

export interface Replay {
  /** The emulated node or scheduler gave the answer that the status has. */
  readonly reproduced: boolean;
  /** What the pod, or its resize, would meet now. */
  readonly now: 'accepted' | 'refused' | 'undecided';
  /** Both, in sentences. */
  readonly text: string;
}

export interface Finding extends Omit<Trouble, 'state'> {
  /** `undecided` if its status is not given. */
  readonly state: Trouble['state'] | 'healthy' | 'starting' | 'completed' | 'undecided';
  /** Of CPU periods, if it is throttled. */
  readonly share?: number;
  /** The cause in a line. */
  readonly summary: string;
  readonly causes: readonly ExplainedCause[];
  readonly replay?: Replay | undefined;
  /** What would settle more. */
  readonly missing: readonly Missing[];
}

export interface Diagnosis extends Finding {
  readonly rejection?: RejectionExplanation | undefined;
  readonly scheduling?: Setback | undefined;
  /** Of the nodes that the description could be of, the one that gave the evidence. */
  readonly shownOn?: Candidate;
  /** They are tried only when asked for. */
  readonly fixes?: () => readonly Fix[];
}

const proxy = (node: string, path: string): string => `kubectl get --raw /api/v1/nodes/${node}/proxy/${path}`;

/** Each takes the name of the node. */
export const MISSING = {
  node: (node) => ({ fact: 'the Node', command: `kubectl get node ${node} -o json` }),
  settings: (node) => ({ fact: "the kubelet's settings", command: proxy(node, 'configz') }),
  neighbours: (node) => ({
    fact: "the node's other pods",
    command: `kubectl get pods -A -o json --field-selector spec.nodeName=${node}`,
  }),
  pinned: (node) => ({ fact: 'how many CPUs are pinned on each NUMA node', command: proxy(node, 'metrics') }),
  layout: () => ({ fact: 'the NUMA layout', command: 'lscpu -e on the node, as --machine' }),
  holdings: () => ({ fact: 'which CPUs, memory and devices each pod holds', command: 'cgplan capture, as --state' }),
  throttling: (node) => ({ fact: 'whether its CPU limit throttles it', command: proxy(node, 'metrics/cadvisor') }),
  peak: (node) => ({ fact: "the pod's peak of memory", command: proxy(node, 'metrics/cadvisor') }),
  cluster: () => ({ fact: 'the nodes and their pods', command: 'kubectl get nodes,pods -A -o json' }),
} as const satisfies Record<string, (node: string) => Missing>;

export const wholePod = ({ namespace, name }: { namespace: string; name: string }, fact: string): Missing => ({
  fact,
  command: `kubectl get pod -n ${namespace} ${name} -o json`,
});
