import type { PodSpec } from './pod.js';
import type { LabelSelector, Labels, NodeSelectorTerm, Requirement } from './scheduling.js';

/** What a selector sees of a node. */
export interface LabelledNode {
  readonly name: string;
  readonly labels: Labels;
}

function integerOf(text: string | undefined): bigint | undefined {
  return text !== undefined && /^[+-]?\d{1,19}$/.test(text) ? BigInt(text) : undefined;
}

function meets({ operator, values }: Requirement, value: string | undefined): boolean {
  switch (operator) {
    case 'In':
      return value !== undefined && values.includes(value);
    case 'NotIn':
      return value === undefined || !values.includes(value);
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
    case 'Gt':
    case 'Lt': {
      const [actual, bound] = [integerOf(value), values.length === 1 ? integerOf(values[0]) : undefined];
      return actual !== undefined && bound !== undefined && (operator === 'Gt' ? actual > bound : actual < bound);
    }
    default:
      return false;
  }
}

export function matchesSelector(selector: LabelSelector, labels: Labels): boolean {
  return selector.every((requirement) => meets(requirement, labels.get(requirement.key)));
}

/** An empty term matches nothing. */
export function matchesNodeTerm({ matchExpressions, matchFields }: NodeSelectorTerm, node: LabelledNode): boolean {
  return (
    matchExpressions.length + matchFields.length > 0 &&
    matchesSelector(matchExpressions, node.labels) &&
    matchFields.every((requirement) => meets(requirement, requirement.key === 'metadata.name' ? node.name : undefined))
  );
}

/** All of `nodeSelector`, and any one required affinity term. */
export function matchesNode(spec: PodSpec, node: LabelledNode): boolean {
  for (const [key, value] of spec.nodeSelector) if (node.labels.get(key) !== value) return false;
  return spec.affinity?.node?.required?.some((term) => matchesNodeTerm(term, node)) ?? true;
}

export const selectorOfLabels = (matchLabels: Labels): LabelSelector =>
  [...matchLabels].map(([key, value]) => ({ key, operator: 'In', values: [value] }));
