/**
 * cpuset partitions: a cgroup takes CPUs for itself, and they leave the effective set of every cgroup outside it.
 * A local partition is the child of another, or of the root. A remote one has only members above it, each of which
 * passes its CPUs down in `cpuset.cpus.exclusive`.
 */
import { CpuSet } from '../../model/cpuset.js';
import type { Cgroup } from '../cgroup.js';
import { fail } from '../errno.js';

const asks = ({ cpuset }: Cgroup): boolean => cpuset.partition !== 'member';

const isPartition = (cgroup: Cgroup): boolean => !cgroup.parent || (asks(cgroup) && !partitionFault(cgroup));

const siblingsOf = (cgroup: Cgroup): Cgroup[] =>
  [...(cgroup.parent?.children.values() ?? [])].filter((other) => other !== cgroup);

/** For a local partition, `cpuset.cpus` stands in for an empty `cpuset.cpus.exclusive`. */
function claimOf(cgroup: Cgroup): CpuSet {
  const { cpuset, parent } = cgroup;
  return cpuset.exclusive.isEmpty && asks(cgroup) && parent && isPartition(parent) ? cpuset.cpus : cpuset.exclusive;
}

/** `cpuset.cpus.exclusive.effective`. */
export function exclusiveCpus(cgroup: Cgroup): CpuSet {
  return cgroup.parent ? claimOf(cgroup).intersection(exclusiveCpus(cgroup.parent)) : cgroup.hardware.cpus;
}

/** Siblings cannot both claim a CPU, and none may be left with only CPUs that another claims. */
export function checkExclusive(cgroup: Cgroup, cpus: CpuSet): void {
  const clashes = (other: Cgroup): boolean => {
    const claim = claimOf(other);
    return claim.isEmpty ? !other.cpuset.cpus.isEmpty && other.cpuset.cpus.isSubsetOf(cpus) : claim.intersects(cpus);
  };
  if (siblingsOf(cgroup).some(clashes)) fail('EINVAL');
}

/** Why a cgroup that asks to be a partition is not one, in the kernel's words. */
export function partitionFault(cgroup: Cgroup): string | undefined {
  const { parent, cpuset, hardware, lineage } = cgroup;
  if (!parent) return undefined;
  if (cpuset.cpus.isEmpty && cpuset.exclusive.isEmpty) return 'cpuset.cpus and cpuset.cpus.exclusive are empty';
  const cpus = exclusiveCpus(cgroup);
  if (!isPartition(parent)) {
    if (asks(parent)) return 'Parent is an invalid partition root';
    if (cpus.isEmpty || lineage.slice(1).some(asks)) return 'Parent is not a partition root';
  } else if (cpus.isEmpty) return 'Invalid cpu list in cpuset.cpus.exclusive';
  else if (cpuset.exclusive.isEmpty && siblingsOf(cgroup).some((other) => overlaps(other, cpus)))
    return 'Cpu list in cpuset.cpus not exclusive';
  // The root always has processes of its own, and a partition may have.
  const lender = asks(parent) ? parent : undefined;
  const rivals = [...cgroup.partitions].filter((other) => (lender ? other.parent === lender : isOutermost(other)));
  const taken = rivals
    .slice(0, rivals.indexOf(cgroup))
    .reduce((all, { cpuset: { exclusive, cpus: own } }) => all.union(exclusive.isEmpty ? own : exclusive), cpus);
  const isDrained = lender
    ? lender.processes.size > 0 && exclusiveCpus(lender).isSubsetOf(taken)
    : hardware.cpus.isSubsetOf(taken);
  return isDrained ? 'Parent unable to distribute cpu downstream' : undefined;
}

const overlaps = ({ cpuset }: Cgroup, cpus: CpuSet): boolean =>
  cpuset.cpus.intersects(cpus) || cpuset.exclusive.intersects(cpus);

const isOutermost = ({ lineage }: Cgroup): boolean => !lineage.slice(1).some(asks);

/** The effective CPUs of a valid partition, or of the root: its own, less those of the partitions below it. */
export function cpusOfPartition(cgroup: Cgroup): CpuSet | undefined {
  if (!isPartition(cgroup)) return undefined;
  let cpus = exclusiveCpus(cgroup);
  for (const other of cgroup.partitions) {
    if (other !== cgroup && other.lineage.includes(cgroup) && isPartition(other))
      cpus = cpus.difference(exclusiveCpus(other));
  }
  return cpus;
}

/** `cpuset.cpus.isolated`: the CPUs among which the scheduler does not balance load. */
export function unbalancedCpus({ partitions }: Cgroup): CpuSet {
  return [...partitions]
    .filter(({ cpuset }) => cpuset.partition === 'isolated')
    .reduce((all, cgroup) => all.union(cpusOfPartition(cgroup) ?? CpuSet.EMPTY), CpuSet.EMPTY);
}
