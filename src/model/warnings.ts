/** Every warning's stable id, with when it is raised. Sorted by id; docs/warnings.md lists the same. */
export const WARNINGS = {
  'duplicate-key': 'A map has the same key twice; the last value is used.',
  'kubernetes-version-provisional': 'The rules of this Kubernetes version rest on partial evidence.',
  'kubernetes-version-unknown': 'The Kubernetes version is outside those modelled, so the nearest rules are used.',
} as const satisfies Record<string, string>;

export type WarningId = keyof typeof WARNINGS;
