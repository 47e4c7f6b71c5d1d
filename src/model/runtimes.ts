/** Everything that differs between container runtimes and their versions. */

import type { CpuSet } from './cpuset.js';
import type { Traced } from './reason.js';

export type CriRuntime = 'containerd' | 'cri-o';
export type OciRuntime = 'runc' | 'crun';

export interface Runtime {
  readonly cri: CriRuntime;
  readonly oci: OciRuntime;
  /** The OCI runtime's version: `1.4` or `1.3.2`. */
  readonly version: string;
  /** The first version with the quadratic conversion from shares to `cpu.weight`. */
  readonly quadraticSince: string;
  /** The version names no patch, and the patch decides the weight formula. The last patch serves. */
  readonly lacksDecidingPatch: boolean;
  readonly weightFormula: 'linear' | 'quadratic';
  /** Under systemd, `cpu.max` of the cgroup with the processes is rounded up to a multiple of 10m. */
  readonly roundsQuota: boolean;
  /** Under systemd, the processes are in a cgroup named `container` inside the scope. */
  readonly innerCgroup: boolean;
  /** A defect: the scope's swap limit is the container's memory limit. */
  readonly scopeSwapsAsLimit: boolean;
  /** A defect: the scope of a container with exclusive CPUs gets a quota of 10m instead of none. */
  readonly scopeGetsLeastQuota: boolean;
  readonly limitsHugetlbReservations: boolean;
  /** The smallest memory limit in bytes that the CRI runtime accepts. */
  readonly minimumMemory: bigint;
  /** Under systemd, CRI-O's monitor has a scope inside the pod, and not in system.slice. */
  readonly monitorInPod?: boolean;
  /** Where CRI-O keeps its monitors and pause processes. */
  readonly infraCpus?: Traced<string> | undefined;
  /** A high-performance container with exclusive CPUs gets a child cgroup for the commands that are run in it. */
  readonly pinsExec?: boolean;
  /** What the PerformanceProfile that set CRI-O up says of isolation. */
  readonly profile?:
    | { readonly runtimeClass: string; readonly isolated: CpuSet; readonly balancesIsolated: boolean }
    | undefined;
}

const DEFAULT_VERSIONS: Record<OciRuntime, string> = { runc: '1.4', crun: '1.27' };
const QUADRATIC_SINCE: Record<OciRuntime, string> = { runc: '1.3.2', crun: '1.23' };
const CRIO_MINIMUM_MEMORY: Record<OciRuntime, bigint> = { runc: 12n << 20n, crun: 500n << 10n };

/** Compares dotted versions; a missing part counts as 0. */
export function compareVersions(a: string, b: string): number {
  const [left, right] = [a.split('.'), b.split('.')];
  for (let i = 0; i < Math.max(left.length, right.length); i++) {
    const difference = Number.parseInt(left[i] ?? '0', 10) - Number.parseInt(right[i] ?? '0', 10);
    if (difference !== 0) return difference;
  }
  return 0;
}

export function runtimeOf(cri: CriRuntime, oci: OciRuntime, version: string = DEFAULT_VERSIONS[oci]): Runtime {
  const lacksDecidingPatch = QUADRATIC_SINCE[oci].startsWith(`${version}.`);
  const quadratic = lacksDecidingPatch || compareVersions(version, QUADRATIC_SINCE[oci]) >= 0;
  const isCrun = (first: string, mended: string): boolean =>
    oci === 'crun' && compareVersions(version, first) >= 0 && compareVersions(version, mended) < 0;
  return {
    cri,
    oci,
    version,
    quadraticSince: QUADRATIC_SINCE[oci],
    lacksDecidingPatch,
    weightFormula: quadratic ? 'quadratic' : 'linear',
    roundsQuota: oci === 'runc' && quadratic,
    innerCgroup: oci === 'crun',
    scopeSwapsAsLimit: isCrun('1.18', '1.30'),
    scopeGetsLeastQuota: isCrun('1.17', '1.22'),
    limitsHugetlbReservations: oci === 'runc',
    minimumMemory: cri === 'cri-o' ? CRIO_MINIMUM_MEMORY[oci] : 0n,
  };
}

export const DEFAULT_RUNTIME: Runtime = runtimeOf('containerd', 'runc');

/** As `--runtime` takes it: `containerd/runc@1.4`. */
export const printRuntime = ({ cri, oci, version }: Runtime): string => `${cri}/${oci}@${version}`;
