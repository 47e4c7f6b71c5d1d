/** Does a real node match the prediction? */

import { statedIn } from '../../input/node/description.js';
import { resolve } from '../../input/node/resolve.js';
import type { OptionsOf } from '../../input/options.js';
import type { Capture } from '../../input/state/capture.js';
import type { CapturedCgroup } from '../../input/state/captured-tree.js';
import { distinct, refuse, type Warning } from '../../model/diagnostic.js';
import { EmulatedNode, type NodeStart } from '../../node/emulated-node.js';
import type { CgroupView } from '../../node/tree.js';
import { podKey } from '../../pod/pod.js';
import type { Workload } from '../../pod/workload.js';
import { inCluster, withOpenShiftObjects } from '../../setup/openshift.js';
import type { Snapshot } from '../../setup/snapshot.js';
import { presenceIn, resume } from '../../setup/state/resume.js';
import { cgroupFacts, compareFacts, type Fact } from '../compare.js';
import { type NodeSummary, summariseNode } from '../node-summary.js';
import { type Absent, absentPods } from './absent.js';
import { doubtsOf, gapsIn } from './gaps.js';
import { type Judgement, judgeDifferences } from './history.js';
import { type Pairing, pairCgroups, withoutId } from './pairing.js';

export type VerifyOptions = OptionsOf<'verify'>;

/** A side that lacks the file has no value. A cgroup that one side lacks is one finding, about its `path`. */
export interface Finding extends Omit<Judgement, 'verdict'> {
  readonly verdict: Judgement['verdict'] | 'matches';
  readonly owner: string;
  /** Below the cgroup mount, on the node if it is there. */
  readonly path: string;
  /** A file's name, `oom_score_adj` or `path`. */
  readonly field: string;
  readonly predicted?: string;
  readonly actual?: string;
}

export interface Verification {
  /** The outcome is `matches`. */
  readonly ok: boolean;
  readonly outcome: 'matches' | 'drift' | 'undecided';
  /** Why the outcome is `undecided`, each with what would settle it. */
  readonly doubts: readonly string[];
  readonly node: NodeSummary;
  readonly hostname?: string;
  /** When the capture was made, in RFC 3339. */
  readonly time?: string;
  readonly compared: { readonly pods: number; readonly cgroups: number; readonly values: number };
  readonly findings: readonly Finding[];
  /** Pods on the node that were not given, by name if the capture has it, or else by UID. */
  readonly unchecked: readonly string[];
  readonly warnings: readonly Warning[];
}

/** Older kernels print the largest count of pages where newer ones print `max`. */
const asPrintedNow = (text: string): string => (/^92233720\d{11}$/.test(text) ? 'max' : text);

/** A kernel may lack a file, which matters only if something should have been written to it. */
function actualView(
  captured: CapturedCgroup,
  predicted: CgroupView,
  defaults: Readonly<Record<string, string>>,
): CgroupView {
  const files = Object.entries(predicted.files).flatMap(([file, expected]) => {
    const text = captured.files.get(file) ?? (expected === defaults[file] ? expected : undefined);
    return text === undefined ? [] : [[file, asPrintedNow(text)]];
  });
  const oomScoreAdj = predicted.oomScoreAdj === undefined ? undefined : (captured.oomScoreAdj ?? predicted.oomScoreAdj);
  return { path: withoutId(captured.path), files: Object.fromEntries(files), oomScoreAdj };
}

function factsOfBoth(
  predicted: Readonly<Record<string, CgroupView>>,
  { actual }: Pairing,
  defaults: Readonly<Record<string, string>>,
): [Fact[], Fact[]] {
  const bare = (path: string): CgroupView => ({ path: withoutId(path), files: {} });
  const before = Object.entries(predicted).map(([owner, view]) => [
    owner,
    actual.has(owner) ? { ...view, path: withoutId(view.path) } : bare(view.path),
  ]);
  const after = [...actual].map(([owner, cgroup]) => {
    const view = predicted[owner];
    return [owner, view ? actualView(cgroup, view, defaults) : bare(cgroup.path)];
  });
  return [cgroupFacts(Object.fromEntries(before)), cgroupFacts(Object.fromEntries(after))];
}

function startOf(
  snapshot: Snapshot,
  options: VerifyOptions,
): { start: NodeStart; capture: Capture; workloads: readonly Workload[]; warnings: readonly Warning[] } {
  const live = statedIn(snapshot.description, 'state').at(-1);
  const at = { kind: 'file', file: options.capture } as const;
  if (!live?.capture)
    refuse('this is not a capture', {
      at,
      remedy: 'Give first the archive that the script from `cgplan capture` wrote, and then the pods.',
    });
  const { capture } = live;
  if (capture.tree.tiers.size === 0)
    refuse('the capture has no kubepods cgroup', {
      at,
      remedy: "Run the script where /sys/fs/cgroup is the node's own.",
    });
  const { objects, warnings } = withOpenShiftObjects(snapshot);
  const workloads = [...snapshot.workloads, ...(live.workloads ?? [])];
  const spec = resume(
    resolve(
      inCluster(
        snapshot.description,
        objects,
        workloads.map(({ template }) => template),
      ),
    ),
    presenceIn({ ...live, workloads }, { objects }),
  );
  if ((capture.tree.pods.size > 0 || workloads.length > 0) && spec.state?.residents.size === 0) {
    refuse(
      workloads.length > 0 ? 'none of the pods that were given is on the captured node' : 'no pod was given to verify',
      {
        at,
        remedy: `Give: kubectl get pods -A -o json --field-selector spec.nodeName=${capture.hostname ?? 'NODE'}`,
      },
    );
  }
  return { start: { spec, objects }, capture, workloads, warnings };
}

type Comparison = Omit<Verification, 'ok' | 'outcome' | 'doubts'> & {
  readonly capture: Capture;
  readonly absent: Absent;
};

const verdictOf = ({ findings }: Comparison): 'matches' | 'drift' =>
  findings.some(({ verdict }) => verdict === 'drift') ? 'drift' : 'matches';

function compare(snapshot: Snapshot, options: VerifyOptions): Comparison {
  const { start, capture, workloads, warnings } = startOf(snapshot, options);
  const node = new EmulatedNode(start);
  const pods = node.kubelet.pods();
  // The script packs only what is below kubepods.
  const predicted = Object.fromEntries(
    Object.entries(node.tree.snapshot()).filter(([owner]) => !owner.endsWith('-reserved') || owner.includes(':')),
  );
  const pairing = pairCgroups(predicted, pods, capture.tree);
  const [before, after] = factsOfBoth(predicted, pairing, node.tree.defaults);
  const differences = compareFacts(before, after);
  const judgements = judgeDifferences(differences, { start, node, capture, pairing });

  const pathOf = (owner: string): string => pairing.actual.get(owner)?.path ?? withoutId(predicted[owner]?.path ?? '');
  const findings = differences.map(
    ({ owner, field, before: expected, after: actual }, i): Finding => ({
      owner,
      path: pathOf(owner),
      field,
      predicted: expected,
      actual,
      verdict: 'drift',
      ...judgements[i],
    }),
  );
  const differing = new Set(differences.map(({ owner, field }) => `${owner}\n${field}`));
  const wasRead = ({ owner, field }: Fact): boolean => {
    const cgroup = pairing.actual.get(owner);
    return field === 'oom_score_adj' ? cgroup?.oomScoreAdj !== undefined : cgroup?.files.has(field) === true;
  };
  const compared = after.filter(wasRead);
  if (compared.every(({ field }) => field === 'oom_score_adj')) {
    refuse('the capture has cgroups but none of their files, so there is nothing to compare', {
      at: { kind: 'file', file: options.capture },
      remedy: "Run the script as root, where /sys/fs/cgroup is the node's own.",
    });
  }
  const matching = (options.all ? compared : [])
    .filter(({ owner, field }) => !differing.has(`${owner}\n${field}`))
    .map(
      ({ owner, field, value }): Finding => ({
        owner,
        path: pathOf(owner),
        field,
        predicted: value,
        actual: value,
        verdict: 'matches',
      }),
    );
  const nameOf = (uid: string): string => {
    const name = capture.tree.pods.get(uid)?.name;
    return name ? podKey(name) : uid;
  };
  return {
    capture,
    absent: absentPods(workloads, pods, capture),
    node: summariseNode(node.kubelet.setup),
    hostname: capture.hostname,
    time: capture.time,
    compared: { pods: pods.length, cgroups: new Set(compared.map(({ owner }) => owner)).size, values: compared.length },
    findings: [...findings, ...matching],
    unchecked: [...(start.spec.state?.unlisted.keys() ?? [])].map(nameOf),
    warnings: distinct([...start.spec.warnings, ...warnings, ...node.warnings]),
  };
}

/** Where either of two installed runtimes could be at work, the one that leaves less drift is. */
function withLikelierRuntime(snapshot: Snapshot, options: VerifyOptions): [Snapshot, Comparison] {
  const usual = compare(snapshot, options);
  const name = options.runtime === undefined ? usual.capture.otherRuntime : undefined;
  if (name === undefined || usual.findings.every(({ verdict }) => verdict === 'matches')) return [snapshot, usual];
  const layer = { origin: 'node', runtime: { name, at: { kind: 'file', file: options.capture } } } as const;
  const varied = { ...snapshot, description: [...snapshot.description, layer] };
  const other = compare(varied, options);
  const count = ({ findings }: Comparison, wanted: Finding['verdict']): number =>
    findings.filter(({ verdict }) => verdict === wanted).length;
  const gain = count(usual, 'drift') - count(other, 'drift') || count(usual, 'explained') - count(other, 'explained');
  return gain > 0 ? [varied, other] : [snapshot, usual];
}

/** Drift in what was compared outranks pods that are absent, but not a default that stands in for a fact. */
export function verify(read: Snapshot, options: VerifyOptions): Verification {
  const [snapshot, comparison] = withLikelierRuntime(read, options);
  const { capture, absent, warnings, ...result } = comparison;
  const verdict = verdictOf(comparison);
  const gaps = gapsIn(capture, snapshot.description);
  const doubts = [
    ...doubtsOf(gaps, (layers) =>
      verdictOf(compare({ ...snapshot, description: [...snapshot.description, ...layers] }, options)),
    ),
    ...(verdict === 'matches' ? absent.doubts : []),
  ];
  const outcome = doubts.length > 0 ? 'undecided' : verdict;
  const standing = warnings.filter(({ id }) => id !== 'capture-incomplete' || gaps.length > 0);
  return { ok: outcome === 'matches', outcome, doubts, ...result, warnings: [...standing, ...absent.warnings] };
}
