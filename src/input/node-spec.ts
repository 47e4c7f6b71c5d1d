/** The options that every command shares, read into a node. */

import type { Warning } from '../model/diagnostic.js';
import type { Files, Input } from '../model/files.js';
import type { NodeSpec } from '../model/node-spec.js';
import { DEFAULT_MINOR } from '../model/releases.js';
import { DEFAULT_RUNTIME } from '../model/runtimes.js';
import { devicesOfFlags } from './devices.js';
import { releaseWarnings } from './kubelet/gates.js';
import { readKubeletSettings } from './kubelet/read.js';
import { readMachine } from './machine/read.js';
import { type Capture, onTopOf } from './state/capture.js';
import { readRelease, readRuntime } from './versions.js';

export interface NodeOptions {
  /** Presets, files and one-line specs. Later ones fill in or override. */
  readonly machine?: readonly Input[] | undefined;
  /** Presets, files and folders of drop-ins. Later ones fill in or override. */
  readonly kubelet?: readonly Input[] | undefined;
  /** `PATH=VALUE`: a KubeletConfiguration field by its dotted path, with a YAML value. */
  readonly set?: readonly string[] | undefined;
  /** `A=true,B=false`. */
  readonly featureGates?: readonly string[] | undefined;
  /** `NAME=4@0,4@1` or `NAME=5`. These take the place of the machine's own devices of that name. */
  readonly device?: readonly string[] | undefined;
  readonly kubernetes?: string | undefined;
  /** `[containerd/|cri-o/]runc|crun[@VERSION]`. */
  readonly runtime?: string | undefined;
  /** A real node's checkpoints, pod list or capture, to start from. */
  readonly state?: readonly Input[] | undefined;
}

/** Leaves `state` to the caller, who passes the capture in it, if any: the options go on top of what that says. */
export function readNodeSpec(given: NodeOptions, files: Files, capture?: Capture): NodeSpec {
  const options = onTopOf(capture, given);
  const { kubernetes = DEFAULT_MINOR, runtime: named } = options;
  const warnings: Warning[] = [];
  const release = readRelease(kubernetes, { kind: 'flag', flag: `--kubernetes ${kubernetes}` }, warnings);
  const runtime =
    named === undefined ? DEFAULT_RUNTIME : readRuntime(named, { kind: 'flag', flag: `--runtime ${named}` });
  const machine = readMachine(options.machine ?? [], files, warnings);
  const kubelet = readKubeletSettings(options, machine, files, warnings);
  const devices = new Map([...machine.devices, ...devicesOfFlags(options.device ?? [], machine)]);
  return { machine, kubelet, release, runtime, devices, warnings: [...warnings, ...releaseWarnings(kubelet, release)] };
}
