/** Every warning's stable id, with when it is raised. Sorted by id; docs/warnings.md lists the same. */
export const WARNINGS = {
  'duplicate-key': 'A map has the same key twice; the last value is used.',
  'kubernetes-version-provisional': 'The rules of this Kubernetes version rest on partial evidence.',
  'kubernetes-version-unknown': 'The Kubernetes version is outside those modelled, so the nearest rules are used.',
  'machine-conflict': 'Two descriptions of the machine differ in a size or a version; the later one is used.',
  'machine-resource-skipped': 'An extended resource of a Node is too large to be a set of devices, and is left out.',
  'numa-id-too-high': 'A NUMA node has an id above 63, which the topology and memory managers cannot hold.',
} as const satisfies Record<string, string>;

export type WarningId = keyof typeof WARNINGS;
