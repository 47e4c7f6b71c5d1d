import { perSpec, runningContainers } from './pod.js';

export interface HostPort {
  readonly port: number;
  readonly protocol: string;
  readonly address: string;
}

const ANY_ADDRESS = '0.0.0.0';

/** The ports that a pod holds on its node. Under `hostNetwork` every container port is one. */
export const hostPorts = perSpec((spec): readonly HostPort[] =>
  runningContainers(spec)
    .flatMap((container) => container.ports)
    .map(({ containerPort, hostPort, hostIP, protocol }) => ({
      port: hostPort || (spec.hostNetwork ? containerPort : 0),
      protocol: protocol || 'TCP',
      address: hostIP || ANY_ADDRESS,
    }))
    .filter(({ port }) => port > 0),
);

export function portsClash(a: HostPort, b: HostPort): boolean {
  const overlap = a.address === b.address || a.address === ANY_ADDRESS || b.address === ANY_ADDRESS;
  return a.port === b.port && a.protocol === b.protocol && overlap;
}
