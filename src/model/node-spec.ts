import type { Warning } from './diagnostic.js';
import type { KubeletSettings } from './kubelet-config.js';
import type { Devices, Machine } from './machine.js';
import type { Release } from './releases.js';
import type { Runtime } from './runtimes.js';

/** A node before its kubelet starts. To try a variation, copy it with one part changed. */
export interface NodeSpec {
  readonly machine: Machine;
  readonly kubelet: KubeletSettings;
  readonly release: Release;
  readonly runtime: Runtime;
  /** The machine's own devices and those that the user added. */
  readonly devices: Devices;
  /** What reading it turned up. */
  readonly warnings: readonly Warning[];
}
