/** Nodes that options make up are not known to have or to lack most labels, so they get those that the pods select. */

import type { NodePool } from '../../input/own/node-pool.js';
import { Kubelet } from '../../kubelet/kubelet.js';
import { type Warning, warning } from '../../model/diagnostic.js';
import { firstFew } from '../../model/phrases.js';
import type { Dependence } from '../../model/unknowns.js';
import { HOSTNAME_LABEL, type LabelSelector, type Labels, type Requirement, ZONE_LABEL } from '../../pod/scheduling.js';
import { matchesSelector, selectorOfLabels } from '../../pod/selectors.js';
import type { Documents } from '../../setup/snapshot.js';
import { groupBy } from '../../util/group.js';
import type { NodeKind } from './kinds.js';
import { limit } from './limits.js';

type Selections = NonNullable<NodePool['selections']>;

/** DaemonSets come last. Beside Nodes they have no say, since many are for other pools. */
export function selectionsIn({
  workloads,
  nodes,
  objects,
}: Pick<Documents, 'workloads' | 'nodes' | 'objects'>): Selections {
  const daemons = nodes.length > 0 ? [] : workloads.filter(({ kind }) => kind === 'DaemonSet');
  const all = [...workloads.filter(({ kind }) => kind !== 'DaemonSet'), ...daemons].flatMap(({ template }) => {
    const { nodeSelector, affinity, runtimeClassName } = template.spec;
    if (nodeSelector.size === 0 && !affinity?.node && !runtimeClassName) return [];
    const ofClass = objects.runtimeClasses.find(({ name }) => name === runtimeClassName)?.nodeSelector ?? [];
    const common = selectorOfLabels(new Map([...ofClass, ...nodeSelector]));
    const terms = affinity?.node?.required?.map(({ matchExpressions }) => [...common, ...matchExpressions]) ?? [common];
    return template.nodeName || terms.flat().length === 0 ? [] : [terms];
  });
  return [...new Map(all.map((terms) => [JSON.stringify(terms), terms])).values()];
}

function valuesToTry({ operator, values }: Requirement): string[] {
  if (operator === 'In') return [...values];
  return operator === 'Gt' || operator === 'Lt' ? [`${Number(values[0]) + (operator === 'Gt' ? 1 : -1)}`] : [];
}

/** Meets one term of each selection in turn, unless `known` or an earlier one forbids it. Zones and names are dealt out elsewhere. */
function meet(selections: Selections, known: Labels): { labels: Labels; unmet: Selections } {
  const labels = new Map(known);
  const asked = new Map<string, LabelSelector>();
  const take = (term: LabelSelector): boolean => {
    const open = term.filter(({ key }) => key !== HOSTNAME_LABEL && key !== ZONE_LABEL);
    const found = [...groupBy(open, ({ key }) => key)].map(([key, own]) => {
      const all = known.has(key) ? own : [...(asked.get(key) ?? []), ...own];
      const values = known.has(key) ? [known.get(key)] : [labels.get(key), ...all.flatMap(valuesToTry), 'true'];
      const fitting = values.filter((value) =>
        matchesSelector(all, new Map(value === undefined ? [] : [[key, value]])),
      );
      return { key, all, value: fitting[0], isMet: fitting.length > 0 };
    });
    if (!found.every(({ isMet }) => isMet)) return false;
    for (const { key, all, value } of found) {
      asked.set(key, all);
      if (value !== undefined) labels.set(key, value);
    }
    return true;
  };
  return { labels, unmet: selections.filter((terms) => !terms.some(take)) };
}

export const labelsMeeting = (selections: Selections, known: Labels): Labels => meet(selections, known).labels;

/** The labels that are known of each kind whose others are open. */
const knownOf = (kinds: readonly NodeKind[]): Labels[] =>
  kinds.flatMap(({ pool, candidates }) =>
    pool.selections?.length ? Kubelet.start({ ...candidates.all[0].spec, state: undefined }).setup.standardLabels : [],
  );

const selectionsOf = (kinds: readonly NodeKind[]): Selections =>
  kinds.find(({ pool }) => pool.selections)?.pool.selections ?? [];

const openKeys = (selections: Selections, known: Labels): string[] =>
  [...new Set(selections.flat(2).map(({ key }) => key))].filter(
    (key) => !known.has(key) && key !== HOSTNAME_LABEL && key !== ZONE_LABEL,
  );

const REMEDY =
  "To check labels and taints, give the pool's own file as --kubelet, a NodePool for each pool, or the Node objects.";

export function labelWarnings(kinds: readonly NodeKind[]): Warning[] {
  const keys = [...new Set(knownOf(kinds).flatMap((known) => openKeys(selectionsOf(kinds), known)))];
  const message = `the nodes are assumed to match what pods select: ${firstFew(keys, 6)}`;
  return keys.length > 0 ? [warning('selector-assumed', message, { remedy: REMEDY })] : [];
}

/** Where pods want labels that no one node can have, each has its way in some play. The subjects whose verdicts then differ. */
export function labelDoubts(
  kinds: readonly NodeKind[],
  size: number,
  first: () => ReadonlyMap<string, string>,
  ask: (selections: Selections) => ReadonlyMap<string, string>,
): Map<string, Dependence[]> {
  const selections = selectionsOf(kinds);
  const plays = knownOf(kinds).reduce<{ order: Selections; labels: Labels }[]>((most, known) => {
    const { labels, unmet } = meet(selections, known);
    const own = [{ order: selections, labels }];
    let left = unmet.filter((terms) => meet([terms], known).unmet.length === 0);
    while (left.length > 0) {
      limit('doubts', size * own.length);
      const order = [...new Set([...left, ...selections])];
      own.push({ order, labels: meet(order, known).labels });
      left = [...meet(left, known).unmet];
    }
    return own.length > most.length ? own : most;
  }, []);
  if (plays.length < 2) return new Map();
  const keys = openKeys(selections, new Map()).filter(
    (key) => new Set(plays.map(({ labels }) => labels.get(key))).size > 1,
  );
  const answers = plays.map(({ order, labels }, index) => ({
    value: keys.map((key) => (labels.has(key) ? `${key}=${labels.get(key)}` : `no ${key}`)).join(', '),
    verdicts: index === 0 ? first() : ask(order),
  }));
  return new Map(
    [...(answers[0]?.verdicts.keys() ?? [])].flatMap((subject) => {
      const verdicts = answers.map(({ value, verdicts }) => ({
        value,
        verdict: verdicts.get(subject) ?? 'not reached',
      }));
      const differs = new Set(verdicts.map(({ verdict }) => verdict)).size > 1;
      return differs ? [[subject, [{ fact: 'the labelling of the nodes', verdicts, remedy: REMEDY }]]] : [];
    }),
  );
}
