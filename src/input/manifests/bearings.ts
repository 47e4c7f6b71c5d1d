/** What autoscalers, PodGroups and Rollouts do to the workloads of other objects. */
import { withFields } from '../../pod/pod.js';
import { familyOf, isActive, type Workload } from '../../pod/workload.js';
import { groupBy } from '../../util/group.js';
import { autoscaled } from './autoscalers.js';
import type { Entry } from './entries.js';

/** How a pod names its PodGroup: scheduler-plugins' label, and Volcano's annotations. */
const POD_GROUP_LABEL = 'scheduling.x-k8s.io/pod-group';
export const POD_GROUP_ANNOTATIONS: readonly string[] = [
  'scheduling.k8s.io/group-name',
  'scheduling.volcano.sh/group-name',
];

export const titleOfEntry = ({ kind, namespace, name }: Entry): string => `${kind} ${namespace}/${name}`;

/** Also gives `replaced` the workloads that change. */
function editing(
  entries: readonly Entry[],
  replaced: Map<Workload, Workload>,
  edit: (workload: Workload, entry: Entry) => Workload,
): Entry[] {
  return entries.map((entry) => {
    const workloads = entry.workloads?.map((workload) => {
      const [edited, live] = [edit(workload, entry), replaced.get(workload)];
      if (live) replaced.set(edited, live);
      return edited;
    });
    return workloads?.some((one, index) => one !== entry.workloads?.[index]) ? { ...entry, workloads } : entry;
  });
}

function withAutoscalers(entries: Entry[], replaced: Map<Workload, Workload>): Entry[] {
  if (!entries.some(({ scaling }) => scaling)) return entries;
  const scalers = new Map(
    entries.flatMap(({ scaling }) => (scaling ? [[scaling.family, scaling.autoscaler] as const] : [])),
  );
  const pods = entries.flatMap(({ kind, workloads = [] }) => (kind === 'Pod' ? workloads : []));
  const running = groupBy(pods.filter(isActive), familyOf);
  const found = new Set<string>();
  const scaled = editing(entries, replaced, (workload, entry) => {
    const family = entry.operated ? titleOfEntry(entry) : familyOf(workload);
    const autoscaler = scalers.get(family);
    if (!autoscaler || (entry.workloads?.length !== 1 && entry.operated?.scale === undefined)) return workload;
    found.add(family);
    if (family !== titleOfEntry(entry)) return { ...workload, autoscaler };
    const live = replaced.get(workload)?.replicas ?? (entry.uid ? 0 : running.get(familyOf(workload))?.length);
    return autoscaled(workload, autoscaler, entry.operated?.scale, live);
  });
  return scaled.map((entry) =>
    entry.scaling && !found.has(entry.scaling.family)
      ? { ...entry, skipped: 'what it scales is not in the input' }
      : entry,
  );
}

function withPodGroups(entries: Entry[], replaced: Map<Workload, Workload>): Entry[] {
  const groups = entries.filter(({ minMember }) => minMember !== undefined);
  if (groups.length === 0) return entries;
  const gangs = new Map(groups.map((one) => [titleOfEntry(one), { name: titleOfEntry(one), minimum: one.minMember }]));
  return editing(entries, replaced, (workload) => {
    const { namespace, labels, annotations } = workload.template;
    const name = labels.get(POD_GROUP_LABEL) ?? POD_GROUP_ANNOTATIONS.map((key) => annotations.get(key)).find(Boolean);
    const gang = name && gangs.get(`PodGroup ${namespace}/${name}`);
    return gang ? { ...workload, template: withFields(workload.template, { gang }) } : workload;
  });
}

function withTakeOvers(entries: Entry[], replaced: Map<Workload, Workload>): Entry[] {
  if (!entries.some(({ operated }) => operated?.empties)) return entries;
  const emptied = new Set(entries.flatMap(({ operated }) => operated?.empties?.map(familyOf) ?? []));
  return editing(entries, replaced, (one, entry) => (emptied.has(titleOfEntry(entry)) ? { ...one, replicas: 0 } : one));
}

export const withBearings = (entries: Entry[], replaced: Map<Workload, Workload>): Entry[] =>
  [withTakeOvers, withAutoscalers, withPodGroups].reduce((all, apply) => apply(all, replaced), entries);
