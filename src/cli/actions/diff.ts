import { type DiffOptions, diff, formatDiff } from '../../index.js';
import { type OutputFlags, perform } from '../perform.js';

type Counterparts = DiffOptions['to'];

/** `--to-kubernetes` arrives as `toKubernetes`. */
type ToFlags = { readonly [Name in keyof Counterparts as `to${Capitalize<Name>}`]: Counterparts[Name] };

type Flags = Omit<DiffOptions, 'to'> &
  ToFlags &
  OutputFlags<'json' | 'markdown'> & { readonly to?: string[]; readonly all?: boolean };

export function diffAction(manifests: string[], flags: Flags): Promise<void> {
  return perform(flags, (terminal) => {
    const { output, ignore, strict, all, ...inputs } = flags;
    const {
      to,
      toReplicas,
      toKubernetes,
      toRuntime,
      toMachine,
      toDevice,
      toKubelet,
      toSet,
      toFeatureGates,
      ...options
    } = inputs;
    const counterparts: Counterparts = {
      manifests: to,
      replicas: toReplicas,
      kubernetes: toKubernetes,
      runtime: toRuntime,
      machine: toMachine,
      device: toDevice,
      kubelet: toKubelet,
      set: toSet,
      featureGates: toFeatureGates,
    };
    const result = terminal.heed(diff({ ...options, manifests, to: counterparts }));
    terminal.print(formatDiff(result, { ...terminal.style, all }));
    return result.same;
  });
}
