import { CpuSet, MAX_CPUS } from '../../model/cpuset.js';
import { oncePer } from '../../util/memo.js';
import { type Cgroup, CpusetState } from '../cgroup.js';
import type { ControlFile, Controller } from '../control-file.js';
import { fail } from '../errno.js';
import { parseIdList } from '../id-list.js';
import { trim } from '../parse.js';
import { checkExclusive, cpusOfPartition, exclusiveCpus, partitionFault, unbalancedCpus } from './partitions.js';

const LAST_POSSIBLE_NODE = 1023;
const MAX_LIST_BYTES = 100 + 6 * MAX_CPUS;

const PARTITION_TYPES = ['member', 'root', 'isolated'] as const;

type Kind = 'cpus' | 'mems';

/** A cgroup's own set within its parent's effective one; all of the parent's if they share nothing. A partition has its own. */
export function effectiveSet(cgroup: Cgroup, kind: Kind): CpuSet {
  const partitioned = kind === 'cpus' && cgroup.partitions.size > 0 && cpusOfPartition(cgroup);
  if (partitioned) return partitioned;
  if (!cgroup.parent) return cgroup.hardware[kind];
  const inherited = effectiveSet(cgroup.parent, kind);
  const own = cgroup.cpuset[kind];
  if (own === CpuSet.EMPTY || !own.intersects(inherited)) return inherited;
  return own.isSubsetOf(inherited) ? own : own.intersection(inherited);
}

/** One for each filesystem: a node writes the same long list to many cgroups, so it remembers the last one read. */
export function cpusetController(): Controller {
  const print = oncePer((set: CpuSet): string => `${set}\n`);
  let latest: { text: string; cpus: CpuSet } | undefined;

  function parseCpus({ hardware }: Cgroup, text: string): CpuSet {
    if (latest?.text !== text) latest = { text, cpus: parseIdList(text, hardware.lastPossibleCpu) };
    return latest.cpus;
  }

  function parseMems({ hardware }: Cgroup, text: string): CpuSet {
    const mems = parseIdList(text, LAST_POSSIBLE_NODE);
    return mems.isSubsetOf(hardware.mems) ? mems : fail('EINVAL');
  }

  const list = (kind: Kind | 'exclusive', parse: (cgroup: Cgroup, text: string) => CpuSet): ControlFile => ({
    maxBytes: MAX_LIST_BYTES,
    read: ({ cpuset }) => print(cpuset[kind]),
    write: (cgroup, text) => {
      const set = parse(cgroup, text);
      if (kind === 'exclusive') checkExclusive(cgroup, set);
      else if (set.isEmpty && !cgroup.cpuset[kind].isEmpty && cgroup.populated) fail('ENOSPC');
      cgroup.cpuset[kind] = set;
    },
  });

  return {
    forget: (cgroup) => {
      cgroup.cpuset = new CpusetState();
      cgroup.partitions.delete(cgroup);
    },
    files: {
      'cpuset.cpus': list('cpus', parseCpus),
      'cpuset.mems': list('mems', parseMems),
      'cpuset.cpus.effective': { root: 'too', read: (cgroup) => print(effectiveSet(cgroup, 'cpus')) },
      'cpuset.mems.effective': { root: 'too', read: (cgroup) => print(effectiveSet(cgroup, 'mems')) },
      'cpuset.cpus.exclusive': list('exclusive', parseCpus),
      'cpuset.cpus.exclusive.effective': { read: (cgroup) => print(exclusiveCpus(cgroup)) },
      'cpuset.cpus.isolated': { root: 'only', read: (root) => print(unbalancedCpus(root)) },
      'cpuset.cpus.partition': {
        read: (cgroup) => {
          const { partition } = cgroup.cpuset;
          const fault = partition !== 'member' && partitionFault(cgroup);
          return fault ? `${partition} invalid (${fault})\n` : `${partition}\n`;
        },
        write: (cgroup, text) => {
          cgroup.cpuset.partition = PARTITION_TYPES.find((type) => type === trim(text)) ?? fail('EINVAL');
          if (cgroup.cpuset.partition === 'member') cgroup.partitions.delete(cgroup);
          else cgroup.partitions.add(cgroup);
        },
      },
    },
  };
}
