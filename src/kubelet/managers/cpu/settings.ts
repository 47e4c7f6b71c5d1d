/** The CPU manager's policy, options and reserved CPUs, with the kubelet's refusals. */

import { type SelectOptions, selectCpus } from '../../../allocator/select.js';
import type { Topology } from '../../../allocator/topology.js';
import type { CpuSet } from '../../../model/cpuset.js';
import { refuse } from '../../../model/diagnostic.js';
import { parseGoBool } from '../../../model/go-bool.js';
import { quoted } from '../../../model/go-messages.js';
import { type KubeletConfig, type SettingPath, sourceOfSetting } from '../../../model/kubelet-config.js';
import { didYouMean } from '../../../model/suggest.js';
import { refuseSetting } from '../../setting-faults.js';
import { dumpMap } from '../checkpoints/go-text.js';
import { checkOption, type OptionTable, readBoolean } from '../policy-options.js';

export const CPU_OPTIONS = {
  fullCores: 'full-pcpus-only',
  acrossNuma: 'distribute-cpus-across-numa',
  acrossCores: 'distribute-cpus-across-cores',
  byUncoreCache: 'prefer-align-cpus-by-uncorecache',
  alignBySocket: 'align-by-socket',
  strictReservation: 'strict-cpu-reservation',
} as const;

type Option = keyof typeof CPU_OPTIONS;

export interface CpuOptions extends SelectOptions {
  readonly strictReservation: boolean;
}

/** Those of policy `static`. */
export interface CpuSettings {
  readonly topology: Topology;
  readonly options: CpuOptions;
  readonly reserved: CpuSet;
  /** Every thread of every core with a reserved CPU. */
  readonly reservedCores: CpuSet;
  /** The shared pool of an empty node. */
  readonly initialPool: CpuSet;
  readonly config: KubeletConfig;
}

const FIELD = 'cpuManagerPolicyOptions';
const PREFIX = 'new static policy error: ';

/** In the order that upstream tests them. */
export const ILLEGAL_PAIRS: readonly (readonly [Option, Option])[] = [
  ['fullCores', 'acrossCores'],
  ['acrossNuma', 'acrossCores'],
  ['byUncoreCache', 'acrossCores'],
  ['byUncoreCache', 'acrossNuma'],
];

const TABLE: OptionTable = {
  field: FIELD,
  manager: 'CPU',
  prefix: PREFIX,
  stages: new Map(Object.entries(CPU_OPTIONS).map(([option, name]) => [name, `${option as Option}Option` as const])),
};

const pathOf = (option: string): SettingPath => `${FIELD}.${option}`;

/** Of a kubelet that has started. */
export const pinsWholeCores = (config: KubeletConfig): boolean =>
  parseGoBool(config[FIELD].get(CPU_OPTIONS.fullCores) ?? '') === true;

function readOptions(config: KubeletConfig): CpuOptions {
  const on = new Set<string>();
  for (const option of config[FIELD].keys()) {
    checkOption(config, TABLE, option);
    if (readBoolean(config, FIELD, option, PREFIX)) on.add(option);
  }
  return {
    fullCores: on.has(CPU_OPTIONS.fullCores),
    acrossNuma: on.has(CPU_OPTIONS.acrossNuma),
    acrossCores: on.has(CPU_OPTIONS.acrossCores),
    byUncoreCache: on.has(CPU_OPTIONS.byUncoreCache),
    alignBySocket: on.has(CPU_OPTIONS.alignBySocket),
    strictReservation: on.has(CPU_OPTIONS.strictReservation) || config.settings.isPartitioned === true,
    distributionLowersShare: config.release.rules.distributionLowersShare,
    cacheSplitsCore: config.release.rules.cacheSplitsCore,
  };
}

function checkCombination(topology: Topology, config: KubeletConfig, options: CpuOptions): void {
  for (const pair of ILLEGAL_PAIRS) {
    if (!pair.every((option) => options[option])) continue;
    const [first, second] = [CPU_OPTIONS[pair[0]], CPU_OPTIONS[pair[1]]];
    const cause = { kind: 'conflict', setting: pathOf(second), other: pathOf(first) } as const;
    const message = `${PREFIX}static policy options ${first} and ${second} can not be used at the same time`;
    refuseSetting(config, cause, message, 'Remove one of the two.');
  }
  if (!options.alignBySocket) return;
  const setting = pathOf(CPU_OPTIONS.alignBySocket);
  if (config.topologyManagerPolicy === 'single-numa-node') {
    // The misspelling is upstream's.
    const message =
      'Topolgy manager single-numa-node policy is incompatible with CPUManager align-by-socket policy option';
    const cause = { kind: 'topology-policy-too-strict', setting } as const;
    refuseSetting(config, cause, PREFIX + message, 'Remove the option, or use the topology policy restricted.');
  }
  if (topology.machine.socketCount > topology.cpuNodes.size) {
    const message =
      'Align by socket is not compatible with hardware where number of sockets are more than number of NUMA';
    refuseSetting(config, { kind: 'unfit-for-machine', setting }, PREFIX + message, 'Remove the option.');
  }
}

function reserveCpus(topology: Topology, config: KubeletConfig, options: CpuOptions, count: number): CpuSet {
  const listed = config.reservedSystemCPUs?.cpus;
  if (listed && !listed.isEmpty) return listed;
  const setting = config.kubeReserved.has('cpu') ? 'kubeReserved.cpu' : 'systemReserved.cpu';
  const selection = selectCpus(topology, topology.cpus, count, options);
  if (selection.outcome === 'undecided') {
    refuse(`cannot tell which CPUs the kubelet reserves: ${selection.message}`, {
      at: sourceOfSetting(config, setting),
      remedy: 'Name them in reservedSystemCPUs.',
    });
  }
  if (selection.outcome === 'selected' && selection.cpus.size === count) return selection.cpus;
  const found = selection.outcome === 'selected' ? selection.cpus : '';
  const error = `[cpumanager] unable to reserve the required amount of CPUs (size of ${found} did not equal ${count})`;
  const remedy = `The machine has ${topology.cpus.size} CPUs. Reserve fewer, or name them in reservedSystemCPUs.`;
  refuseSetting(config, { kind: 'reserved-cpus', setting }, PREFIX + error, remedy);
}

function checkPolicyNone(config: KubeletConfig): void {
  const [first] = config[FIELD].keys();
  if (first === undefined) return;
  const message = `new none policy error: None policy: received unsupported options=${dumpMap(config[FIELD], String)}`;
  const remedy = 'Set cpuManagerPolicy to static, or remove the options.';
  refuseSetting(config, { kind: 'options-without-policy', setting: pathOf(first) }, message, remedy);
}

function checkOptionsGate(config: KubeletConfig): void {
  const gate = 'CPUManagerPolicyOptions';
  if (config[FIELD].size === 0 || config.gates[gate]) return;
  const cause = { kind: 'gate-off', setting: `featureGates.${gate}`, gates: [gate] } as const;
  const message = `CPU Manager policy options ${dumpMap(config[FIELD], String)} require feature gates "CPUManager", "${gate}" enabled`;
  refuseSetting(config, cause, message, 'Turn that gate on, or remove the options.');
}

/** `undefined` under policy `none`. */
export function readCpuSettings(
  topology: Topology,
  config: KubeletConfig,
  reservedMilli: number,
): CpuSettings | undefined {
  checkOptionsGate(config);
  const setting = 'cpuManagerPolicy';
  const policy = config[setting];
  if (policy === 'none') {
    checkPolicyNone(config);
    return undefined;
  }
  if (policy !== 'static') {
    const cause = { kind: 'unknown-choice', setting, value: policy, choices: ['none', 'static'] } as const;
    refuseSetting(config, cause, `unknown policy: ${quoted(policy)}`, didYouMean(policy, cause.choices));
  }
  if (reservedMilli <= 0) {
    const message = '[cpumanager] unable to determine reserved CPU resources for static policy';
    const remedy = 'The static policy needs a CPU for the system. Set reservedSystemCPUs, or cpu in kubeReserved.';
    refuseSetting(config, { kind: 'reserved-cpus', setting }, message, remedy);
  }
  const options = readOptions(config);
  checkCombination(topology, config, options);
  const reserved = reserveCpus(topology, config, options, Math.ceil(reservedMilli / 1000));
  const initialPool = options.strictReservation ? topology.cpus.difference(reserved) : topology.cpus;
  return { topology, options, reserved, reservedCores: topology.withSiblings(reserved), initialPool, config };
}
