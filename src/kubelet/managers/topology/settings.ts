/** The topology manager's policy, scope and options, with the kubelet's refusals. */

import type { MergeOptions } from '../../../allocator/hints.js';
import type { StartProblem } from '../../../model/diagnostic.js';
import { quoted } from '../../../model/go-messages.js';
import type { KubeletConfig } from '../../../model/kubelet-config.js';
import type { Machine } from '../../../model/machine.js';
import { didYouMean } from '../../../model/suggest.js';
import { refuseSetting, settingProblem } from '../../setting-faults.js';
import { dumpMap } from '../checkpoints/go-text.js';
import { checkOption, type OptionTable, readBoolean } from '../policy-options.js';

export const TOPOLOGY_POLICIES = ['none', 'best-effort', 'restricted', 'single-numa-node'] as const;
const SCOPES = ['container', 'pod'] as const;
const FIELD = 'topologyManagerPolicyOptions';
const PREFER_CLOSEST = 'prefer-closest-numa-nodes';
export const MAX_NUMA_NODES_OPTION = 'max-allowable-numa-nodes';
const DEFAULT_MAX_NODES = 8;
const TABLE: OptionTable = {
  field: FIELD,
  manager: 'Topology',
  prefix: '',
  stages: new Map([
    [PREFER_CLOSEST, 'preferClosestOption'],
    [MAX_NUMA_NODES_OPTION, 'maxNumaNodesOption'],
  ]),
};

/** Policy `none` has no settings: it ignores the scope, the options and the limit on NUMA nodes. */
export interface TopologySettings extends MergeOptions {
  readonly scope: (typeof SCOPES)[number];
}

/** This manager's part of the validation of the configuration. */
export function topologyProblems(config: KubeletConfig): StartProblem[] {
  const check = (
    setting: 'topologyManagerPolicy' | 'topologyManagerScope',
    choices: readonly string[],
    rest: string,
  ) => {
    const value = config[setting];
    if (choices.includes(value)) return [];
    const message = `invalid configuration: ${setting} ${rest.replace('VALUE', () => quoted(value))}`;
    return settingProblem(
      config,
      { kind: 'unknown-choice', setting, value, choices },
      message,
      didYouMean(value, choices),
    );
  };
  const policies = TOPOLOGY_POLICIES.map(quoted).join(' ');
  return [
    check(
      'topologyManagerPolicy',
      TOPOLOGY_POLICIES,
      `(--topology-manager-policy) VALUE must be one of: [${policies}]`,
    ),
    check('topologyManagerScope', SCOPES, '(--topology-manager-scope) VALUE must be one of: "container", or "pod"'),
  ].flat();
}

function readMaxNodes(config: KubeletConfig, value: string): number {
  const setting = `${FIELD}.${MAX_NUMA_NODES_OPTION}` as const;
  const cause = { kind: 'invalid-value', setting } as const;
  const remedy = `Give a whole number of at least ${DEFAULT_MAX_NODES}.`;
  const isInteger = /^[+-]?\d+$/.test(value);
  if (!isInteger || Math.abs(Number(value)) >= 2 ** 63) {
    const error = `strconv.Atoi: parsing ${quoted(value)}: ${isInteger ? 'value out of range' : 'invalid syntax'}`;
    refuseSetting(
      config,
      cause,
      `unable to convert policy option to integer "${MAX_NUMA_NODES_OPTION}": ${error}`,
      remedy,
    );
  }
  if (Number(value) < DEFAULT_MAX_NODES) {
    const message = `the minimum value of "${MAX_NUMA_NODES_OPTION}" should not be less than ${DEFAULT_MAX_NODES}`;
    refuseSetting(config, cause, message, remedy);
  }
  return Number(value);
}

function readOptions(config: KubeletConfig): { preferClosest: boolean; maxNodes: number } {
  const options = { preferClosest: false, maxNodes: DEFAULT_MAX_NODES };
  for (const [option, value] of config[FIELD]) {
    checkOption(config, TABLE, option);
    if (option === PREFER_CLOSEST) options.preferClosest = readBoolean(config, FIELD, option);
    else options.maxNodes = readMaxNodes(config, value);
  }
  return options;
}

function checkOptionsGate(config: KubeletConfig): void {
  const gate = 'TopologyManagerPolicyOptions';
  if (config[FIELD].size === 0 || config.gates[gate]) return;
  const cause = { kind: 'gate-off', setting: `featureGates.${gate}`, gates: [gate] } as const;
  const message = `topology manager policy options ${dumpMap(config[FIELD], String)} require feature gates "${gate}" enabled`;
  refuseSetting(config, cause, message, 'Turn that gate on, or remove the options.');
}

export function readTopologySettings(machine: Machine, config: KubeletConfig): TopologySettings | undefined {
  checkOptionsGate(config);
  const policy = TOPOLOGY_POLICIES.find((name) => name === config.topologyManagerPolicy) ?? 'none';
  if (policy === 'none') return undefined;
  const { preferClosest, maxNodes } = readOptions(config);
  if (preferClosest && machine.nodes.some((node) => !node.distances)) {
    const message = 'cannot discover NUMA topology: error getting NUMA distances from cadvisor';
    const remedy = `The machine ${machine.name} states no distances between its NUMA nodes. Add them, or remove the option.`;
    refuseSetting(config, { kind: 'unfit-for-machine', setting: `${FIELD}.${PREFER_CLOSEST}` }, message, remedy);
  }
  const count = machine.nodes.length;
  if (count > maxNodes) {
    const cause = { kind: 'too-many-numa-nodes', setting: 'topologyManagerPolicy', count } as const;
    const remedy = `The machine has ${count}. Add ${MAX_NUMA_NODES_OPTION}: "${count}" to ${FIELD}.`;
    refuseSetting(config, cause, `unsupported on machines with more than ${maxNodes} NUMA Nodes`, remedy);
  }
  return { policy, preferClosest, scope: config.topologyManagerScope === 'pod' ? 'pod' : 'container' };
}
