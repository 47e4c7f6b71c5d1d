/** The managers' counters, which start from 0 with the kubelet. metrics.ts gives them their names. */
export const NO_COUNTS = {
  admissions: 0,
  admissionErrors: 0,
  numaAligned: 0,
  numaMisaligned: 0,
  coreAligned: 0,
  coreMisaligned: 0,
  cacheAligned: 0,

  cpuRequests: 0,
  cpuContainerErrors: 0,
  cpuBubbleErrors: 0,
  cpuContainerEntries: 0,
  cpuSlices: 0,
  cpuSharers: 0,

  memoryRequests: 0,
  memoryContainerErrors: 0,
  memoryBubbleErrors: 0,
  memoryContainerEntries: 0,
  memoryContainerBlocks: 0,
  memorySlices: 0,
  memorySharers: 0,
};

export type Counts = typeof NO_COUNTS;
