/** The two scores that follow from one node's cpu and memory alone. */

export const MAX_SCORE = 100;

const percentFree = (used: number, allocatable: number): number =>
  used >= allocatable ? 0 : (((allocatable - used) * MAX_SCORE) / allocatable) | 0;

/** NodeResourcesFit: the mean share of cpu and memory left free. A resource that the node lacks is left out. */
export function freeScore(usedCpus: number, cpus: number, usedBytes: number, bytes: number): number {
  const sum = percentFree(usedCpus, cpus) + percentFree(usedBytes, bytes);
  return cpus > 0 && bytes > 0 ? sum >> 1 : sum;
}

/** NodeResourcesBalancedAllocation: how alike the requested shares of cpu and memory are, rounded towards 0. */
export function balanceScore(usedCpus: number, cpus: number, usedBytes: number, bytes: number): number {
  if (!(cpus > 0 && bytes > 0)) return MAX_SCORE;
  const cpuShare = usedCpus < cpus ? usedCpus / cpus : 1;
  const memoryShare = usedBytes < bytes ? usedBytes / bytes : 1;
  return ((1 - Math.abs(cpuShare - memoryShare) / 2) * MAX_SCORE) | 0;
}
