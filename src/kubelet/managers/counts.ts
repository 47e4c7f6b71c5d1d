/** The managers' counters, which start from 0 with the kubelet. metrics.ts gives them their names. */
export interface Counts {
  admissions: number;
  admissionErrors: number;
  numaAligned: number;
  numaMisaligned: number;
  coreAligned: number;
  coreMisaligned: number;
  cacheAligned: number;

  cpuRequests: number;
  cpuContainerErrors: number;
  cpuBubbleErrors: number;
  cpuContainerEntries: number;
  cpuSlices: number;
  cpuSharers: number;

  memoryRequests: number;
  memoryContainerErrors: number;
  memoryBubbleErrors: number;
  memoryContainerEntries: number;
  memoryContainerBlocks: number;
  memorySlices: number;
  memorySharers: number;
}

/** Spelt out because every admission makes a copy, and V8 gives each spread of a spread a new, slower shape. */
export function countsFrom(earlier?: Counts): Counts {
  return {
    admissions: earlier?.admissions ?? 0,
    admissionErrors: earlier?.admissionErrors ?? 0,
    numaAligned: earlier?.numaAligned ?? 0,
    numaMisaligned: earlier?.numaMisaligned ?? 0,
    coreAligned: earlier?.coreAligned ?? 0,
    coreMisaligned: earlier?.coreMisaligned ?? 0,
    cacheAligned: earlier?.cacheAligned ?? 0,
    cpuRequests: earlier?.cpuRequests ?? 0,
    cpuContainerErrors: earlier?.cpuContainerErrors ?? 0,
    cpuBubbleErrors: earlier?.cpuBubbleErrors ?? 0,
    cpuContainerEntries: earlier?.cpuContainerEntries ?? 0,
    cpuSlices: earlier?.cpuSlices ?? 0,
    cpuSharers: earlier?.cpuSharers ?? 0,
    memoryRequests: earlier?.memoryRequests ?? 0,
    memoryContainerErrors: earlier?.memoryContainerErrors ?? 0,
    memoryBubbleErrors: earlier?.memoryBubbleErrors ?? 0,
    memoryContainerEntries: earlier?.memoryContainerEntries ?? 0,
    memoryContainerBlocks: earlier?.memoryContainerBlocks ?? 0,
    memorySlices: earlier?.memorySlices ?? 0,
    memorySharers: earlier?.memorySharers ?? 0,
  };
}
