/** The kubelet's flags, as edits to the fields that they stand for. */

import { readAll, refuse } from '../../model/diagnostic.js';
import { parseGoBool } from '../../model/go-bool.js';
import { isLastingFlag, releasesWithFlag } from '../../model/removed.js';
import type { Source } from '../../model/source.js';
import { nearest } from '../../model/suggest.js';
import { quote } from '../../util/values.js';
import { type Document, documentOf } from '../text/documents.js';
import { remedyForDamage } from '../text/pasted.js';
import { placedAt } from '../text/placed.js';
import { flagEdit, type SettingEdit, statedEdit } from './edits.js';
import { FIELDS, type Field } from './fields.js';
import type { KubeletLayer } from './merge.js';
import { labelEdits, taintEdits } from './registration.js';

/** Turns a flag's text into what a configuration file would hold. `fail` takes the form that was expected. */
type Syntax = (text: string, fail: (form: string) => never) => unknown;

const plain: Syntax = (text) => text;
const integer: Syntax = (text, fail) =>
  /^[+-]?\d+$/.test(text) ? (Number.isSafeInteger(Number(text)) ? Number(text) : BigInt(text)) : fail('a whole number');

const boolean: Syntax = (text, fail) => parseGoBool(text) ?? fail('true or false');

const itemsOf = (text: string, separator = ','): string[] =>
  text
    .split(separator)
    .map((item) => item.trim())
    .filter((item) => item !== '');

const list: Syntax = (text) => itemsOf(text);

function pairs(sign: string, example: string, value: Syntax = plain): Syntax {
  return (text, fail) =>
    Object.fromEntries(
      itemsOf(text).map((item) => {
        const at = item.indexOf(sign);
        if (at < 1) fail(`a list like ${example}`);
        return [item.slice(0, at).trim(), value(item.slice(at + 1).trim(), () => fail(`a list like ${example}`))];
      }),
    );
}

const amounts = pairs('=', 'cpu=500m,memory=1Gi');
const thresholds = pairs('<', 'memory.available<100Mi,nodefs.available<10%');

const reservations: Syntax = (text, fail) =>
  itemsOf(text, ';').map((item) => {
    const wrong = (): never => fail('a list like 0:memory=1Gi,hugepages-2Mi=64Mi;1:memory=1Gi');
    const [, node, limits = ''] = /^(\d+):(.+)$/.exec(item) ?? wrong();
    return { numaNode: Number(node), limits: amounts(limits, wrong) };
  });

const FLAGS: ReadonlyMap<string, readonly [Field, Syntax]> = new Map([
  ['allowed-unsafe-sysctls', ['allowedUnsafeSysctls', list]],
  ['cgroup-driver', ['cgroupDriver', plain]],
  ['cgroup-root', ['cgroupRoot', plain]],
  ['cgroups-per-qos', ['cgroupsPerQOS', boolean]],
  ['cpu-cfs-quota', ['cpuCFSQuota', boolean]],
  ['cpu-cfs-quota-period', ['cpuCFSQuotaPeriod', plain]],
  ['cpu-manager-policy', ['cpuManagerPolicy', plain]],
  ['cpu-manager-policy-options', ['cpuManagerPolicyOptions', pairs('=', 'full-pcpus-only=true')]],
  ['cpu-manager-reconcile-period', ['cpuManagerReconcilePeriod', plain]],
  ['enforce-node-allocatable', ['enforceNodeAllocatable', list]],
  ['eviction-hard', ['evictionHard', thresholds]],
  ['eviction-max-pod-grace-period', ['evictionMaxPodGracePeriod', integer]],
  ['eviction-minimum-reclaim', ['evictionMinimumReclaim', pairs('=', 'memory.available=100Mi')]],
  ['eviction-pressure-transition-period', ['evictionPressureTransitionPeriod', plain]],
  ['eviction-soft', ['evictionSoft', thresholds]],
  ['eviction-soft-grace-period', ['evictionSoftGracePeriod', pairs('=', 'memory.available=1m30s')]],
  ['experimental-allocatable-ignore-eviction', ['experimentalAllocatableIgnoreEviction', boolean]],
  ['fail-swap-on', ['failSwapOn', boolean]],
  ['feature-gates', ['featureGates', pairs('=', 'MemoryQoS=true,QOSReserved=false', boolean)]],
  ['kube-reserved', ['kubeReserved', amounts]],
  ['kube-reserved-cgroup', ['kubeReservedCgroup', plain]],
  ['local-storage-capacity-isolation', ['localStorageCapacityIsolation', boolean]],
  ['max-pods', ['maxPods', integer]],
  ['memory-manager-policy', ['memoryManagerPolicy', plain]],
  ['pod-max-pids', ['podPidsLimit', integer]],
  ['pods-per-core', ['podsPerCore', integer]],
  ['qos-reserved', ['qosReserved', pairs('=', 'memory=50%')]],
  ['reserved-cpus', ['reservedSystemCPUs', plain]],
  ['reserved-memory', ['reservedMemory', reservations]],
  ['system-reserved', ['systemReserved', amounts]],
  ['system-reserved-cgroup', ['systemReservedCgroup', plain]],
  ['topology-manager-policy', ['topologyManagerPolicy', plain]],
  ['topology-manager-policy-options', ['topologyManagerPolicyOptions', pairs('=', 'prefer-closest-numa-nodes=true')]],
  ['volume-stats-agg-period', ['volumeStatsAggPeriod', plain]],
  ['topology-manager-scope', ['topologyManagerScope', plain]],
]);

const REGISTERING = new Map<string, (stated: Document) => SettingEdit[]>([
  ['node-labels', labelEdits],
  ['register-with-taints', (stated) => taintEdits(stated, 'registerWithTaints')],
]);

/** Whether `--NAME` is a flag that can change an answer. */
export const isModelled = (flag: string): boolean => FLAGS.has(flag.replace(/^.*?--/, '').replaceAll('_', '-'));

export const GIVE_COMMAND_LINE = "The kubelet's whole command line comes from: ps -ww -o args= -C kubelet";

export interface Word {
  readonly text: string;
  readonly source: Source;
}

export interface Flag {
  readonly name: string;
  /** Absent if the flag stands alone. */
  readonly value?: string;
  readonly source: Source;
}

/** Refuses a word that is no flag but would hide one, or a part of one. */
function checkWord({ text, source: at }: Word): void {
  const [, dashes, name] = /^(-|[\u2013\u2014]-?)([a-z][\w-]*)/.exec(text) ?? [];
  if (dashes !== undefined && (dashes !== '-' || isModelled(`--${name}`))) {
    refuse(`${quote(dashes + name)} is not a flag`, { at, remedy: 'Start it with two plain dashes.' });
  }
  // `systemctl status` and pagers mark the place where they cut a line.
  if (/…|\.{3}$|^-[^<]*>$/.test(text)) refuse('the command line is cut off here', { at, remedy: GIVE_COMMAND_LINE });
}

/** The kubelet takes no operands, so a word after a finished flag is a part of its value that came loose. */
function checkFollower(name: string, follower: Word | undefined): void {
  if (!follower || !FLAGS.has(name) || /^$|^[-$\u2013\u2014]|^\d?[<>|&]/.test(follower.text)) return;
  refuse(`--${name} is followed by a word that is neither a flag nor part of its value`, {
    at: follower.source,
    remedy: `Write --${name}=VALUE as one word, with no spaces.`,
  });
}

/** Flags with their values, whether those follow `=` or a space. */
export function flagsOfWords(words: readonly Word[]): Flag[] {
  return words.flatMap(({ text, source }, index) => {
    checkWord({ text, source });
    const [, typed, joined] = /^--([^=]+)(?:=(.*))?$/s.exec(text) ?? [];
    if (typed === undefined) return [];
    // Names are printed, and what follows a stray character in one may be a secret.
    const name = typed.replace(/[^\w.-].*/s, '…').replaceAll('_', '-');
    const next = words[index + 1]?.text;
    const takesNext = FLAGS.get(name)?.[1] !== boolean && !next?.startsWith('--');
    checkFollower(name, words[index + (joined === undefined && takesNext ? 2 : 1)]);
    return [{ name, value: joined ?? (takesNext ? next : undefined), source }];
  });
}

/** The kubelet has a hundred flags that do not matter here, so only a slip for one that does is refused. */
function checkUnknown({ name, value, source }: Flag): void {
  if (value === undefined && [...FLAGS.keys()].some((known) => known.startsWith(name))) {
    refuse(`the command line is cut off in --${name}`, { at: source, remedy: GIVE_COMMAND_LINE });
  }
  const field = Object.keys(FIELDS).find((known) => known.toLowerCase() === name.replaceAll('-', '').toLowerCase());
  const meant = [...FLAGS].find(([, [known]]) => known === field)?.[0] ?? nearest(name, FLAGS.keys());
  if (meant === undefined && field === undefined) return;
  const remedy = meant ? `Did you mean "--${meant}"?` : `Only the configuration file can set ${field}.`;
  refuse(`unknown flag: --${name}`, { at: source, remedy });
}

function readFlag({ name, value, source }: Flag, field: Field, syntax: Syntax): SettingEdit {
  const text =
    value ??
    (syntax === boolean
      ? 'true'
      : refuse(`flag needs an argument: --${name}`, { at: source, remedy: `Write --${name}=VALUE.` }));
  const fail = (form: string): never =>
    refuse(`--${name} takes ${form}, not ${quote(text)}`, {
      at: source,
      remedy: remedyForDamage(text) ?? 'Correct the value.',
    });
  if (/[“”‘’]|\$[{(\w]/.test(text)) fail('a plain value');
  return statedEdit(field, syntax(text, fail), field === 'featureGates', source);
}

/** A flag replaces the file's value whole, feature gates aside. Given twice, its lists and maps add up. */
export function editsOfFlags(flags: readonly Flag[]): SettingEdit[] {
  const edits = readAll(flags, (flag) => {
    const known = FLAGS.get(flag.name);
    if (known) return [readFlag(flag, ...known)];
    const register = REGISTERING.get(flag.name);
    if (register) return placedAt(flag.source, () => register(documentOf(flag.value, flag.name)));
    if (!releasesWithFlag(flag.name)) checkUnknown(flag);
    return isLastingFlag(flag.name) ? [] : [flagEdit('flag', flag.name, flag.source)];
  }).flat();
  const first = new Map<string, SettingEdit>();
  return edits.flatMap((edit) => {
    const earlier = first.get(edit.field);
    if (!earlier) first.set(edit.field, edit);
    if (!Array.isArray(earlier?.value) || edit.field === 'registerWithTaints')
      return [earlier ? { ...edit, merges: true } : edit];
    for (const item of edit.value as unknown[]) earlier.value.push(item);
    return [];
  });
}

export const layerOfFlags = (flags: readonly Flag[]): KubeletLayer => ({
  kind: 'flags',
  edits: editsOfFlags(flags),
  config: flags.find(({ name }) => name === 'config')?.source,
});

/** What is read of a flag: only the name of one that some release refuses. `--config` tells that a file is missing. */
export function asRead(flag: Flag): Flag[] {
  if (releasesWithFlag(flag.name)) return [{ name: flag.name, source: flag.source }];
  return flag.name === 'config' || FLAGS.has(flag.name) || REGISTERING.has(flag.name) ? [flag] : [];
}
