export const EXIT = {
  yes: 0,
  /** A pod is refused or Pending; a golden or a node differs. */
  no: 1,
  badInput: 2,
  /** `EX_SOFTWARE`: a fault in cgplan itself. */
  bug: 70,
} as const;
