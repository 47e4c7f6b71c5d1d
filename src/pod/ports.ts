import type { Rules } from '../model/releases.js';
import { type PodSpec, runningContainers } from './pod.js';

export interface HostPort {
  readonly port: number;
  readonly protocol: string;
  readonly address: string;
}

const ANY_ADDRESS = '0.0.0.0';

/** The ports that a pod holds on its node. Under `hostNetwork` every container port is one. */
export function hostPorts(spec: PodSpec, rules: Rules): readonly HostPort[] {
  const held: HostPort[] = [];
  for (const { ports } of rules.sidecarsHoldHostPorts ? runningContainers(spec) : spec.containers) {
    for (const { containerPort, hostPort, hostIP, protocol } of ports) {
      const port = hostPort || (spec.hostNetwork ? containerPort : 0);
      if (port > 0) held.push({ port, protocol: protocol || 'TCP', address: hostIP || ANY_ADDRESS });
    }
  }
  return held;
}

export function portsClash(a: HostPort, b: HostPort): boolean {
  const overlap = a.address === b.address || a.address === ANY_ADDRESS || b.address === ANY_ADDRESS;
  return a.port === b.port && a.protocol === b.protocol && overlap;
}
