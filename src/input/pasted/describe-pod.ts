/** `kubectl describe pod` as a Pod and its Events. Its annotations are never looked at. */
import { refuse } from '../../model/diagnostic.js';
import { lastFailureToSchedule } from '../../pod/events.js';
import { DESCRIBED } from '../../pod/pod.js';
import { containerOf, containerStatusOf, isSidecar, resourcesIn } from './describe-container.js';
import { describedEvents, eventDocument, type TableEvent } from './events.js';
import {
  child,
  integerIn,
  type Lines,
  linesIn,
  type Pasted,
  pairsIn,
  rowsIn,
  type Section,
  timeIn,
  valueIn,
} from './sections.js';

/** `key=value:Effect op=Exists for 300s`, where each part may be missing. */
function tolerationOf(text: string): object {
  const [, key, value, effect] = /^(?!op=Exists)([^\s=:]*)(?:=([^\s:]*))?(?::(\w+))?/.exec(text) ?? [];
  const seconds = / for (\d{1,15})s$/.exec(text)?.[1];
  // Older versions print nothing for this operator.
  const operator = text.includes('op=Exists') || !key ? 'Exists' : undefined;
  return { key: key || undefined, operator, value, effect, tolerationSeconds: seconds && Number(seconds) };
}

/** A selector with sets is left out whole, as is affinity, which the text never has. */
function spreadOf(text: string): object[] {
  const [, topologyKey, whenUnsatisfiable, skew, selector = ''] =
    /^(\S+):(\w+) when max skew (\d{1,9}) is exceeded for selector (\S+)$/.exec(text) ?? [];
  const pairs = selector.split(',').map((pair) => pair.split('='));
  if (!topologyKey || pairs.some((pair) => pair.length !== 2 || pair[0]?.endsWith('!'))) return [];
  const labelSelector = { matchLabels: Object.fromEntries(pairs) };
  return [{ topologyKey, whenUnsatisfiable, maxSkew: Number(skew), labelSelector }];
}

function volumeOf(section: Section, lines: Lines): object {
  const [type = ''] = /^\w*/.exec(valueIn(section, 'Type') ?? '') ?? [];
  const sources: Record<string, object> = {
    EmptyDir: { emptyDir: { medium: valueIn(section, 'Medium'), sizeLimit: valueIn(section, 'SizeLimit') } },
    PersistentVolumeClaim: { persistentVolumeClaim: { claimName: valueIn(section, 'ClaimName') } },
    HostPath: { hostPath: {} },
    ConfigMap: { configMap: {} },
    Secret: { secret: {} },
  };
  return lines.at(section, {
    name: section.key,
    ...(Object.hasOwn(sources, type) ? sources[type] : { projected: {} }),
  });
}

/** The text gives a condition no reason or message, but the last event of its kind has both. */
function conditionsOf(pod: Section, events: readonly TableEvent[]): { type: string; status?: string }[] {
  const last = (...reasons: string[]): TableEvent | undefined => events.findLast((one) => reasons.includes(one.reason));
  return rowsIn(child(pod, 'Conditions')).flatMap(({ text }) => {
    const [type = '', status = ''] = text.split(/\s+/);
    if (!['True', 'False', 'Unknown'].includes(status)) return [];
    if (type === 'PodScheduled' && status === 'False') {
      const failed = lastFailureToSchedule(events);
      return { type, status, reason: failed && 'Unschedulable', message: failed?.message };
    }
    const resize = type === 'PodResizePending' ? last('ResizeDeferred', 'ResizeInfeasible') : undefined;
    const error = /"error":"((?:[^"\\]|\\.)*)"/.exec(resize?.message ?? '')?.[1]?.replace(/\\(["\\])/g, '$1');
    return { type, status, reason: resize?.reason.slice('Resize'.length), message: error };
  });
}

const containersIn = (pod: Section, key: string): Section[] =>
  (child(pod, key)?.children ?? []).filter((one) => one.key !== '' && one.value === '');

function refuseDamaged(pod: Section, file: string): void {
  const containers = child(pod, 'Containers');
  const last = containersIn(pod, 'Containers').at(-1);
  const isCut = !last || (pod.children.at(-1) === containers && !child(last, 'Environment', 'Mounts'));
  if (!isCut) return;
  const isFlat = child(pod, 'Image') !== undefined;
  refuse(`this \`kubectl describe pod\` ${isFlat ? 'has lost its indentation' : 'ends before its containers do'}`, {
    at: { kind: 'file', file, position: { line: (last ?? containers ?? pod).line } },
    remedy: 'Save all of it as it is printed: kubectl describe pod NAME > pod.txt',
  });
}

export function describedPod(pod: Section, lines: Lines): Pasted[] {
  refuseDamaged(pod, lines.file);
  const [name = '', namespace] = [valueIn(pod, 'Name'), valueIn(pod, 'Namespace')];
  const events = describedEvents(child(pod, 'Events'));
  const conditions = conditionsOf(pod, events);
  const [inits, apps] = [containersIn(pod, 'Init Containers'), containersIn(pod, 'Containers')];
  const isInitialized = conditions.some(({ type, status }) => type === 'Initialized' && status === 'True');
  const [ownerKind, ownerName] = valueIn(pod, 'Controlled By')?.split('/') ?? [];
  const nodeName = valueIn(pod, 'Node')?.split('/')[0] || undefined;
  const [phase] = valueIn(pod, 'Status')?.split(' ') ?? [];
  const isEnding = phase === 'Terminating';
  const podLevel = child(pod, 'Resources');
  const object = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name,
      namespace,
      labels: pairsIn(pod, 'Labels'),
      annotations: { [DESCRIBED]: 'whole', 'kubernetes.io/config.source': ownerKind === 'Node' ? 'file' : undefined },
      ownerReferences: ownerName && [{ kind: ownerKind, name: ownerName, controller: true }],
      deletionTimestamp: isEnding ? 'unknown' : undefined,
    },
    spec: {
      nodeName,
      priority: integerIn(pod, 'Priority'),
      priorityClassName: valueIn(pod, 'Priority Class Name', 'PriorityClassName'),
      runtimeClassName: valueIn(pod, 'Runtime Class Name'),
      resources: podLevel && resourcesIn(podLevel, lines),
      initContainers: inits.map((one, at) =>
        containerOf(one, isSidecar(one, inits[at + 1] ?? apps[0], isInitialized), lines),
      ),
      containers: apps.map((one) => containerOf(one, false, lines)),
      volumes: containersIn(pod, 'Volumes').map((one) => volumeOf(one, lines)),
      nodeSelector: pairsIn(pod, 'Node-Selectors'),
      tolerations: linesIn(pod, 'Tolerations').map(tolerationOf),
      topologySpreadConstraints: linesIn(pod, 'Topology Spread Constraints').flatMap(spreadOf),
    },
    status: lines.at(child(pod, 'Status') ?? pod, {
      phase: isEnding ? (nodeName ? 'Running' : 'Pending') : phase,
      reason: valueIn(pod, 'Reason'),
      message: valueIn(pod, 'Message'),
      qosClass: valueIn(pod, 'QoS Class'),
      startTime: timeIn(pod, 'Start Time'),
      nominatedNodeName: valueIn(pod, 'NominatedNodeName'),
      conditions,
      initContainerStatuses: inits.flatMap((one) => containerStatusOf(one, lines)),
      containerStatuses: apps.flatMap((one) => containerStatusOf(one, lines)),
    }),
  };
  const about = { kind: 'Pod', namespace, name };
  return [lines.document(pod, object), ...events.map((event) => eventDocument(event, about, lines))];
}
