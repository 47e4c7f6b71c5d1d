import { type Diff, type DiffOptions, diff, formatDiff } from '../../index.js';
import { type OutputFlags, perform } from '../perform.js';

type Counterparts = DiffOptions['to'];

/** `--to-kubernetes` arrives as `toKubernetes`. */
type ToFlags = { readonly [Name in keyof Counterparts as `to${Capitalize<Name>}`]: Counterparts[Name] };

export type Flags = Omit<DiffOptions, 'to'> &
  ToFlags &
  OutputFlags<'json' | 'markdown'> & { readonly to?: string[]; readonly all?: boolean };

export function diffWith<Result extends Diff>(
  manifests: string[],
  flags: Flags,
  ask: (options: DiffOptions) => Result,
  format: (result: Result, style: Parameters<typeof formatDiff>[1]) => string,
): Promise<void> {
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
    const result = terminal.heed(ask({ ...options, manifests, to: counterparts }));
    terminal.print(format(result, { ...terminal.style, all }));
    return result.same;
  });
}

export const diffAction = (manifests: string[], flags: Flags): Promise<void> =>
  diffWith(manifests, flags, diff, formatDiff);
