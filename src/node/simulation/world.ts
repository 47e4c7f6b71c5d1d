import type { Cgroup } from '../../kernel/cgroup.js';
import type { Kernel } from '../../kernel/kernel.js';
import type { ContainerLoad } from '../../model/load.js';
import type { Container, Pod } from '../../pod/pod.js';
import { podKey } from '../../pod/pod.js';
import type { EmulatedNode } from '../emulated-node.js';
import type { Happening } from './events.js';

/** What the parts of a simulation share. */
export interface World {
  readonly node: EmulatedNode;
  readonly kernel: Kernel;
  /** Puts it on the timeline, at the present time. */
  tell(happening: Happening): void;
  /** Changes the node, and lets it settle. */
  change(act: () => void): void;
}

export const bytesOfPages = ({ hardware }: Cgroup, pages: number): number => pages * hardware.pageBytes;

/** What the kubelet counts as in use: everything but inactive page cache. */
export const workingSetOf = (cgroup: Cgroup): number =>
  bytesOfPages(cgroup, cgroup.usage.pages - cgroup.usage.inactiveFile);

/** By `NAMESPACE/POD/CONTAINER`. */
export type ContainerLoads = ReadonlyMap<string, ContainerLoad>;

export const containerKey = ({ pod, container }: { readonly pod: Pod; readonly container: Container }): string =>
  `${podKey(pod)}/${container.name}`;
