/** The nodes, as slices, allocations and volumes select them. */
import type { ResourceList } from '../model/resources.js';
import type { NodeSelector } from '../pod/listed.js';
import { HOSTNAME_LABEL, type NodeSelectorTerm } from '../pod/scheduling.js';
import { type LabelledNode, matchesNodeTerm, matchesSelector } from '../pod/selectors.js';
import { groupBy } from '../util/group.js';
import { obtain, oncePer } from '../util/memo.js';

export interface Site extends LabelledNode {
  readonly allocatable: ResourceList;
  /** The node that it is a copy of, with the same devices and attachment limits. */
  readonly like?: string | undefined;
  /** Its Node has a UID, so it was listed from a cluster, whose other objects may not have been. */
  readonly isLive?: boolean | undefined;
  /** No Node describes it. */
  readonly isMadeUp?: boolean | undefined;
  /** It is made up and all nodes are of its kind, so it stands for any: its name and the labels that it lacks are open. */
  readonly isUnnamed?: boolean | undefined;
}

export const selectsName = (name: string): NodeSelector => [
  { matchExpressions: [], matchFields: [{ key: 'metadata.name', operator: 'In', values: [name] }] },
];

/** `key In (a, b)`, for each term. */
export const selectorText = (selector: NodeSelector): string =>
  selector
    .map(({ matchExpressions, matchFields }) =>
      [...matchExpressions, ...matchFields]
        .map(({ key, operator, values }) =>
          operator === 'In' ? `${key}=${values.join('|')}` : `${key} ${operator} ${values.join('|')}`.trimEnd(),
        )
        .join(' and '),
    )
    .join(' or ');

const mayMatch = ({ matchExpressions }: NodeSelectorTerm, { labels }: Site): boolean =>
  matchesSelector(
    matchExpressions.filter(({ key }) => key !== HOSTNAME_LABEL && labels.has(key)),
    labels,
  );

/** Unnamed nodes take the names that the slices give, in order. Any more are like the first. */
function named(sites: readonly Site[], inSlices: readonly string[]): readonly Site[] {
  if (!sites[0]?.isUnnamed || sites.some(({ name }) => inSlices.includes(name))) return sites;
  return sites.map((site, index) => ({
    ...site,
    name: inSlices[index] ?? site.name,
    like: index < inSlices.length ? undefined : inSlices[0],
  }));
}

export class Sites {
  readonly list: readonly Site[];
  readonly all: readonly number[];
  private readonly indexes = new Map<string, Map<string | undefined, number[]>>();

  constructor(sites: readonly Site[], namesInSlices: readonly string[]) {
    this.list = named(sites, namesInSlices);
    this.all = [...sites.keys()];
  }

  at(node: number): Site {
    return this.list[node] as Site;
  }

  /** An absent selector takes any node. */
  surelyMatches(selector: NodeSelector | undefined, node: number): boolean {
    return selector?.some((term) => matchesNodeTerm(term, this.at(node))) ?? true;
  }

  /** What is not known of an unnamed node is taken to match. */
  matches(selector: NodeSelector | undefined, node: number): boolean {
    const site = this.at(node);
    return selector && site.isUnnamed
      ? selector.some((term) => mayMatch(term, site))
      : this.surelyMatches(selector, node);
  }

  /** Why it is no verdict that the node matches these, if it is not. */
  doubtAbout(selectors: readonly (NodeSelector | undefined)[], node: number): string | undefined {
    const unsure = this.at(node).isUnnamed && selectors.find((selector) => !this.surelyMatches(selector, node));
    return unsure
      ? `What it claims needs a node with ${selectorText(unsure)}, and no Node is given.\nAdd the output of "kubectl get nodes -o yaml".`
      : undefined;
  }

  readonly matching: (selector: NodeSelector) => readonly number[] = oncePer((selector: NodeSelector) =>
    [...new Set(selector.flatMap((term) => this.worthTrying(term)))].filter((node) => this.matches(selector, node)),
  );

  called(name: string): readonly number[] {
    return this.having('', name);
  }

  /** Spares each local volume a look at every node. */
  private worthTrying({ matchExpressions, matchFields }: NodeSelectorTerm): readonly number[] {
    const [field, label] = [matchFields, matchExpressions].map((list) =>
      list.find(({ operator }) => operator === 'In'),
    );
    if (this.list[0]?.isUnnamed) return this.all;
    if (field) return field.values.flatMap((name) => this.called(name));
    return label ? label.values.flatMap((value) => this.having(label.key, value)) : this.all;
  }

  /** The empty key stands for the name. */
  private having(key: string, value: string): readonly number[] {
    const read = (node: number): string | undefined => (key ? this.at(node).labels.get(key) : this.at(node).name);
    return obtain(this.indexes, key, () => groupBy(this.all, read)).get(value) ?? [];
  }
}
