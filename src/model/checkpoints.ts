import type { TextFile } from './files.js';

/** What a kubelet finds on disk when it starts. A missing file is a fresh start for that manager. */
export interface Checkpoints {
  /** `cpu_manager_state`. */
  readonly cpu?: TextFile;
  /** `memory_manager_state`. */
  readonly memory?: TextFile;
  readonly devices?: readonly DeviceAssignment[];
}

export interface DeviceAssignment {
  readonly podUid: string;
  readonly container: string;
  readonly resource: string;
  readonly ids: readonly string[];
}
