import { type Cgroup, CpuState, DEFAULT_SHARES } from '../cgroup.js';
import type { Controller } from '../control-file.js';
import { fail } from '../errno.js';
import { parseInteger, parseNumber, printKeyed, SPACE } from '../parse.js';

const DEFAULT_WEIGHT = 100;
const MAX_WEIGHT = 10_000;
const IDLE_SHARES = 3;
const MIN_NICE = -20;
/** `sched_prio_to_weight`, for nice -20 to 19. */
const SHARES_BY_NICE = [
  88761, 71755, 56483, 46273, 36291, 29154, 23254, 18705, 14949, 11916, 9548, 7620, 6100, 4904, 3906, 3121, 2501, 1991,
  1586, 1277, 1024, 820, 655, 526, 423, 335, 272, 215, 172, 137, 110, 87, 70, 56, 45, 36, 29, 23, 18, 15,
];

const NS_PER_US = 1000n;
const MIN_QUOTA_OR_PERIOD_NS = 1_000_000n;
const MAX_PERIOD_NS = 1_000_000_000n;
const MAX_RUNTIME_NS = (2n ** 44n - 1n) * NS_PER_US;
/** The kernel scans `%20s %llu`, so a 21st character of the quota starts the period. */
const QUOTA_AND_PERIOD = new RegExp(`^${SPACE}*([^ \\t-\\r]{1,20})${SPACE}*(\\d+)?`);

const wrappedNanoseconds = (microseconds: string): bigint => BigInt.asUintN(64, BigInt(microseconds) * NS_PER_US);

function setShares(cpu: CpuState, shares: number): void {
  if (cpu.idle) fail('EINVAL');
  cpu.shares = shares;
}

function nearestNice(shares: number): number {
  const distances = SHARES_BY_NICE.map((candidate) => Math.abs(candidate - shares));
  return MIN_NICE + distances.indexOf(Math.min(...distances));
}

function setBandwidth(cpu: CpuState, quotaNs: bigint | undefined, periodNs: bigint, burstNs: bigint): void {
  if (periodNs < MIN_QUOTA_OR_PERIOD_NS || periodNs > MAX_PERIOD_NS) fail('EINVAL');
  if (quotaNs !== undefined) {
    if (quotaNs < MIN_QUOTA_OR_PERIOD_NS || quotaNs < burstNs || quotaNs + burstNs > MAX_RUNTIME_NS) fail('EINVAL');
  }
  cpu.quotaNs = quotaNs;
  cpu.periodNs = periodNs;
  cpu.burstNs = burstNs;
}

function writeMax({ cpu }: Cgroup, text: string): void {
  const { 1: word = '', 2: period } = QUOTA_AND_PERIOD.exec(text) ?? fail('EINVAL');
  const quotaNs = word === 'max' ? undefined : wrappedNanoseconds(/^\d+/.exec(word)?.[0] ?? fail('EINVAL'));
  setBandwidth(cpu, quotaNs, wrappedNanoseconds(period ?? `${cpu.periodNs / NS_PER_US}`), cpu.burstNs);
}

const hasBandwidth = (cgroup: Cgroup): boolean => cgroup.controllers.includes('cpu');

/** `cpu.stat`, which a cgroup has even without the controller. All time counts as user time. */
export function readCpuStat(cgroup: Cgroup): string {
  const { cpu } = cgroup;
  const used = Math.round(cgroup.usage.cpuUs);
  return printKeyed({
    usage_usec: used,
    user_usec: used,
    system_usec: 0,
    nice_usec: 0,
    ...(hasBandwidth(cgroup) && {
      nr_periods: cpu.periods,
      nr_throttled: cpu.throttledPeriods,
      throttled_usec: Math.round(cpu.throttledUs),
      nr_bursts: cpu.bursts,
      burst_usec: Math.round(cpu.burstUs),
    }),
  });
}

export const readLocalCpuStat = (cgroup: Cgroup): string =>
  hasBandwidth(cgroup) ? printKeyed({ throttled_usec: Math.round(cgroup.cpu.throttledUs) }) : '';

export const CPU: Controller = {
  forget: (cgroup) => {
    cgroup.cpu = new CpuState();
  },
  files: {
    'cpu.weight': {
      read: ({ cpu }) => `${Math.max(1, Math.round((cpu.shares * DEFAULT_WEIGHT) / DEFAULT_SHARES))}\n`,
      write: ({ cpu }, text) => {
        const weight = parseNumber(text, 'u64');
        if (weight < 1 || weight > MAX_WEIGHT) fail('ERANGE');
        setShares(cpu, Math.round((weight * DEFAULT_SHARES) / DEFAULT_WEIGHT));
      },
    },
    'cpu.weight.nice': {
      read: ({ cpu }) => `${nearestNice(cpu.shares)}\n`,
      write: ({ cpu }, text) => setShares(cpu, SHARES_BY_NICE[parseNumber(text, 's64') - MIN_NICE] ?? fail('ERANGE')),
    },
    'cpu.idle': {
      read: ({ cpu }) => `${Number(cpu.idle)}\n`,
      write: ({ cpu }, text) => {
        const value = parseInteger(text, 's64');
        if (value !== 0n && value !== 1n) fail('EINVAL');
        if (cpu.idle === (value === 1n)) return;
        cpu.idle = value === 1n;
        cpu.shares = cpu.idle ? IDLE_SHARES : DEFAULT_SHARES;
      },
    },
    'cpu.max': {
      read: ({ cpu }) => `${cpu.quotaNs === undefined ? 'max' : cpu.quotaNs / NS_PER_US} ${cpu.periodNs / NS_PER_US}\n`,
      write: writeMax,
    },
    'cpu.max.burst': {
      read: ({ cpu }) => `${cpu.burstNs / NS_PER_US}\n`,
      write: ({ cpu }, text) => {
        const burstNs = parseInteger(text, 'u64') * NS_PER_US;
        if (burstNs >= 2n ** 64n) fail('EINVAL');
        setBandwidth(cpu, cpu.quotaNs, cpu.periodNs, burstNs);
      },
    },
  },
};
