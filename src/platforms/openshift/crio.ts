/** CRI-O as OpenShift sets it up. */

import { given, type Traced } from '../../model/reason.js';
import type { Runtime } from '../../model/runtimes.js';
import { below } from '../../model/source.js';
import type { Host } from '../platform.js';
import type { PerformanceProfile } from './options.js';
import { runtimeClassOf } from './profile.js';
import { isSince } from './releases.js';

const LEAST_MEMORY_UNDER_CRUN = 512n << 10n;

const reservedCpusOf = ({ reserved, source }: PerformanceProfile): Traced<string> =>
  given(`${reserved}`, 'plain', "the profile's reserved CPUs", below(source, 'spec', 'cpu', 'reserved'));

export function asOnOpenShift(
  runtime: Runtime,
  { release, options: { profile } }: Pick<Host, 'release' | 'options'>,
): Runtime {
  if (runtime.cri !== 'cri-o') return runtime;
  return {
    ...runtime,
    // With no inner cgroup, crun writes the exact values over those that it handed to systemd.
    innerCgroup: false,
    scopeSwapsAsLimit: false,
    scopeGetsLeastQuota: false,
    monitorInPod: true,
    minimumMemory: runtime.oci === 'crun' ? LEAST_MEMORY_UNDER_CRUN : runtime.minimumMemory,
    infraCpus: profile && reservedCpusOf(profile),
    profile: profile && {
      runtimeClass: runtimeClassOf(profile).name,
      isolated: profile.isolated,
      balancesIsolated: profile.balancesIsolated,
    },
    pinsExec: profile?.pinsExec === true && isSince(release, '4.21'),
  };
}
