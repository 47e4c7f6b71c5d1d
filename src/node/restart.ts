/** A kubelet's restart: it reads its checkpoints, then admits the running pods again. */
import type { Admission } from '../kubelet/admission.js';
import { Kubelet } from '../kubelet/kubelet.js';
import type { Checkpoints } from '../model/checkpoints.js';
import { KubeletStartError } from '../model/diagnostic.js';
import type { NodeSpec } from '../model/node-spec.js';
import type { StoredPod } from '../pod/pod.js';
import type { Verdict } from './step-result.js';

export interface Restarted {
  readonly kubelet: Kubelet;
  readonly readmitted: readonly { readonly pod: StoredPod; readonly admission: Admission }[];
}

const LAYOUT_FIELDS = ['cgroupDriver', 'cgroupRoot', 'cgroupsPerQOS'] as const;

function readmit(kubelet: Kubelet, running: readonly StoredPod[]): Restarted {
  const admissions = kubelet.readmit(running);
  return {
    kubelet,
    readmitted: running.flatMap((pod, index) => (admissions[index] ? { pod, admission: admissions[index] } : [])),
  };
}

/** Leaves `old` as it was. The answer is a verdict if the kubelet does not come up. */
export function restartKubelet(old: Kubelet, spec: NodeSpec, saved: Checkpoints): Restarted | Verdict {
  let kubelet: Kubelet;
  try {
    kubelet = Kubelet.start(spec, { saved, node: old.setup.node, unlisted: old.active.unlisted });
  } catch (error) {
    if (!(error instanceof KubeletStartError)) throw error;
    return {
      outcome: 'failed',
      message: error.problems.map(({ message }) => message).join('\n'),
      problems: error.problems,
    };
  }
  const moved = LAYOUT_FIELDS.find((field) => kubelet.setup.config[field] !== old.setup.config[field]);
  if (moved) {
    const message = `changing ${moved} moves every cgroup, which is not modelled; a real node must be drained and rebooted for it`;
    return { outcome: 'undecided', message };
  }
  const restarted = readmit(kubelet, old.pods());
  for (const { admission } of restarted.readmitted) {
    if (admission.outcome === 'undecided') return { outcome: 'undecided', message: admission.message };
  }
  return restarted;
}
