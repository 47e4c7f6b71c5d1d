/** Turns snapshots into frames that hold only what changed, with each distinct value and reason stored once. */
import type { PodOccupancy } from '../../kubelet/managers/contract.js';
import type { Machine } from '../../model/machine.js';
import { printLocation } from '../../model/source.js';
import type { Derivation } from '../../questions/explain/derivation.js';
import type { PodVerdict } from '../../questions/pod-verdicts.js';
import type { ReportedCgroup, ReportedNode, ReportedValue } from '../../questions/report/reported-node.js';
import { meaningOf } from '../file-values.js';
import { nodeHeader } from '../node-header.js';
import { toneOf } from '../outcome.js';
import { branchTitle } from '../render/tree.js';
import { isWorthShowing, requestAndLimit } from '../render/verdicts.js';
import { paletteFor } from '../text.js';
import { Catalogue, Ledger, Watch } from './changes.js';
import type { Change, Frame, History, Holder, NumaState, Place, PodRow, Reason, Step, Value } from './data.js';
import { boxesOf } from './hardware.js';
import { drawnHoldingsOf, numaStateOf, shareBar } from './occupancy.js';

interface Written {
  readonly cgroup: ReportedCgroup;
  /** Of its values. */
  readonly ids: readonly number[];
}

function podRow(pod: PodVerdict): PodRow {
  const { outcome, qosClass = '', reason, notPinned, finished } = pod;
  const note = reason ?? (notPinned ? `Not pinned: ${notPinned}` : '');
  const [cpu, memory] = [requestAndLimit(pod, 'cpu'), requestAndLimit(pod, 'memory')];
  return { outcome, tone: toneOf(outcome), qosClass, cpu, memory, note, finished };
}

export class HistoryWriter {
  private readonly names = new Catalogue<string>();
  private readonly reasons = new Catalogue<Reason>();
  private readonly values = new Catalogue<Value>();
  private readonly frames: Frame[] = [];
  private readonly reasonIds = new WeakMap<Derivation, number>();
  private readonly pods = new Ledger<PodRow>();
  private readonly podRows = new WeakMap<PodVerdict, PodRow>();
  private readonly holders = new Ledger<Holder>();
  private readonly numa = new Ledger<NumaState>();
  private readonly watch = new Watch();
  private cgroups = new Map<string, Written>();
  private marks = new Map<string, number>();
  private machine: Machine | undefined;

  /** Returns the frame's index. */
  add({ node, machine, pods, cgroups, occupancy, shares = [] }: ReportedNode, step?: Step): number {
    const { features, assumptions } = node;
    const { pinsCpus = false, reservedCpus = '', sharedCpus = '', leakedCpus = '', pods: held = [] } = occupancy ?? {};
    this.mark(held);
    const frame: Frame = {
      step,
      node: this.watch.changed('node', { summary: nodeHeader(node, paletteFor({})).join(' '), features, assumptions }),
      boxes: machine === this.machine ? undefined : this.watch.changed('boxes', occupancy ? boxesOf(machine) : []),
      pools: this.watch.changed('pools', {
        pinsCpus,
        reserved: `${reservedCpus}`,
        shared: `${sharedCpus}`,
        leaked: `${leakedCpus}`,
      }),
      shares: this.watch.changed('shares', shares.filter(isWorthShowing).map(shareBar)),
      pods: this.pods.update(pods.map((pod) => [this.names.idOf(pod.name), this.podRow(pod)])),
      holders: this.holders.update(
        held.map((pod) => [
          this.names.idOf(pod.pod),
          { mark: this.marks.get(pod.pod) ?? 0, holdings: drawnHoldingsOf(pod) },
        ]),
      ),
      numa: this.numa.update(machine.nodes.map((one) => [one.id, numaStateOf(one, occupancy, this.marks)])),
      ...this.treeChanges(cgroups),
    };
    this.machine = machine;
    return this.frames.push(frame) - 1;
  }

  history(): History {
    return { names: this.names.items, reasons: this.reasons.items, values: this.values.items, frames: this.frames };
  }

  private podRow(pod: PodVerdict): PodRow {
    const row = this.podRows.get(pod) ?? podRow(pod);
    this.podRows.set(pod, row);
    return row;
  }

  /** A newcomer takes the first mark that neither this frame nor the one before uses. */
  private mark(pods: readonly PodOccupancy[]): void {
    const taken = new Set(this.marks.values());
    let next = 0;
    const fresh = (): number => {
      while (taken.has(next)) next++;
      return next++;
    };
    this.marks = new Map(pods.map(({ pod }) => [pod, this.marks.get(pod) ?? fresh()]));
  }

  private treeChanges(now: readonly ReportedCgroup[]): Pick<Frame, 'cgroups' | 'values'> {
    const before = this.cgroups;
    const cgroups: Change<Place>[] = [];
    const values: Frame['values'][number][] = [];
    this.cgroups = new Map();
    for (const cgroup of now) {
      const { owner, path } = cgroup;
      const last = before.get(owner);
      const written = last?.cgroup === cgroup ? last : { cgroup, ids: this.valueIds(cgroup, last) };
      this.cgroups.set(owner, written);
      if (written === last) continue;
      const key = this.names.idOf(owner);
      if (path !== last?.cgroup.path) cgroups.push([key, { title: branchTitle(owner), path }]);
      const changed = [...written.ids.filter((id, index) => id !== last?.ids[index]), ...this.goneIds(cgroup, last)];
      if (changed.length > 0) values.push([key, ...changed]);
    }
    for (const owner of before.keys()) if (!this.cgroups.has(owner)) cgroups.push([this.names.idOf(owner), null]);
    return { cgroups, values };
  }

  private valueIds({ values }: ReportedCgroup, last: Written | undefined): number[] {
    return values.map(
      (value, index) => (value === last?.cgroup.values[index] ? last.ids[index] : undefined) ?? this.valueId(value),
    );
  }

  private goneIds({ values }: ReportedCgroup, last: Written | undefined): number[] {
    const isGone = ({ field }: ReportedValue, index: number): boolean =>
      field !== values[index]?.field && !values.some((value) => value.field === field);
    return last?.cgroup.values.filter(isGone).map(({ field }) => this.values.idOf({ field })) ?? [];
  }

  private valueId({ field, text, isDefault, derivation }: ReportedValue): number {
    const reason = derivation && this.reasonId(derivation);
    return this.values.idOf({ field, text, isDefault, reason }, (value) => ({
      ...value,
      meaning: meaningOf(field, text),
    }));
  }

  private reasonId(derivation: Derivation): number {
    const known = this.reasonIds.get(derivation);
    if (known !== undefined) return known;
    const { label, value, exact, formula, because, suppliedBy, location, from } = derivation;
    const place = location && printLocation({ ...location, column: undefined, field: undefined });
    const id = this.reasons.idOf({
      label,
      value: exact ? `${value} (${exact})` : value,
      how: because !== undefined ? `because ${because}` : formula && formula !== value ? `= ${formula}` : undefined,
      origin: [suppliedBy, place].filter(Boolean).join(', ') || undefined,
      from: from.map((operand) => this.reasonId(operand)),
    });
    this.reasonIds.set(derivation, id);
    return id;
  }
}

export function pageHistoryOf(...snapshots: readonly ReportedNode[]): History {
  const writer = new HistoryWriter();
  for (const snapshot of snapshots) writer.add(snapshot);
  return writer.history();
}
