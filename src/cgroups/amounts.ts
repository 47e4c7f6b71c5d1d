/** A pod's requests and limits as operands, traced to their lines in the manifest. */
import { given, type Reason, type Rule, type Scalar, type Traced, type Unit, unitOf } from '../model/reason.js';
import type { Rules } from '../model/releases.js';
import { amountOf } from '../model/resources.js';
import type { Source } from '../model/source.js';
import {
  allContainers,
  type Container,
  containerPath,
  type PodSpec,
  type StoredPod,
  sourceOfField,
} from '../pod/pod.js';
import { aggregateTerms, podLimits, podRequests } from '../pod/totals.js';

type Side = 'requests' | 'limits';

const NOUNS: Record<Side, string> = { requests: 'request', limits: 'limit' };
const POD_TOTAL: Rule = { id: 'pod.total', formula: '{terms}' };

/**
 * A container's own amount or, without a container, the pod level's. `value` is the form that it is wanted in. Few runs
 * ask for its label and source, so they are made when read, and a spread does not copy them.
 */
class Stated<Value extends Scalar> implements Traced<Value> {
  constructor(
    readonly value: Value,
    private readonly spec: PodSpec,
    private readonly container: Container | undefined,
    private readonly side: Side,
    private readonly resource: string,
  ) {}

  get unit(): Unit {
    return unitOf(this.resource);
  }

  get label(): string {
    const { container, side, resource } = this;
    return container ? `${resource} ${NOUNS[side]} of ${container.name}` : `pod-level ${resource} ${NOUNS[side]}`;
  }

  get source(): Source | undefined {
    const { spec, container, side, resource } = this;
    if (!(container ?? spec).resources?.[side].has(resource)) return undefined;
    const field = ['resources', side, resource];
    return sourceOfField(spec, container ? containerPath(spec, container, ...field) : field);
  }
}

/** As an integer; 0 when absent. */
export function ownAmount(
  spec: PodSpec,
  container: Container | undefined,
  side: Side,
  resource: string,
): Traced<bigint> {
  return new Stated(amountOf((container ?? spec).resources?.[side], resource), spec, container, side, resource);
}

/** The container's limit or, if that is absent or 0, the pod-level one. */
export function effectiveLimit(spec: PodSpec, container: Container, resource: string): Traced<bigint> {
  const inherits =
    amountOf(container.resources.limits, resource) === 0n && amountOf(spec.resources?.limits, resource) > 0n;
  return ownAmount(spec, inherits ? undefined : container, 'limits', resource);
}

/** A pod's total. Like `Stated`, it makes its label and the terms of its reason when they are read. */
class Total implements Traced<bigint> {
  readonly value: bigint;
  private known: Reason | undefined = undefined;

  constructor(
    private readonly spec: PodSpec,
    private readonly side: Side,
    private readonly resource: string,
  ) {
    this.value = amountOf(side === 'requests' ? podRequests(spec) : podLimits(spec), resource);
  }

  get unit(): Unit {
    return unitOf(this.resource);
  }

  get label(): string {
    return `the pod's ${this.resource} ${NOUNS[this.side]}`;
  }

  get reason(): Reason {
    this.known ??= { rule: POD_TOTAL, operands: { terms: this.terms() } };
    return this.known;
  }

  private terms(): Traced[] {
    const { spec, side, resource, unit } = this;
    const holders = spec.resources?.[side].has(resource) ? [undefined] : aggregateTerms(spec, side, resource);
    const terms: Traced[] = holders.map(
      (holder) => new Stated((holder ?? spec).resources?.[side].get(resource), spec, holder, side, resource),
    );
    const overhead = this.value > 0n ? spec.overhead?.get(resource) : undefined;
    if (overhead)
      terms.push(given(overhead, unit, `${resource} overhead`, sourceOfField(spec, ['overhead', resource])));
    return terms;
  }
}

export const podAmount = (spec: PodSpec, side: Side, resource: string): Traced<bigint> =>
  new Total(spec, side, resource);

/** The container that keeps the pod's cgroup from having a limit, if any. */
export function containerWithoutLimit(spec: PodSpec, resource: string, rules: Rules): Container | undefined {
  if (amountOf(spec.resources?.limits, resource) > 0n) return undefined;
  let covered = false;
  for (const container of allContainers(spec)) {
    const limited = amountOf(container.resources.limits, resource) > 0n;
    if (!limited && !(covered && container.role !== 'app')) return container;
    covered ||= container.role === 'sidecar' && rules.sidecarLimitCoversLaterInit;
  }
  return undefined;
}

/** The limit of the pod's cgroup, if it has one. */
export function declaredLimit(pod: StoredPod, resource: string, rules: Rules): Traced<bigint> | undefined {
  if (pod.qosClass === 'BestEffort' || containerWithoutLimit(pod.spec, resource, rules)) return undefined;
  return podAmount(pod.spec, 'limits', resource);
}

/** What the kubelet tells the runtime about one container. */
export interface ContainerAmounts {
  /** Absent if the container has no such key, which differs from 0. */
  readonly cpuRequest: Traced<bigint> | undefined;
  /** Shares that the runtime has from elsewhere, and that take the request's place. */
  readonly cpuShares?: Traced<bigint> | undefined;
  readonly cpuLimit: Traced<bigint>;
  readonly memoryRequest: Traced<bigint>;
  readonly memoryLimit: Traced<bigint>;
  /** The limit that MemoryQoS and swap go by. */
  readonly ownMemoryLimit: Traced<bigint>;
}

export function amountsAtStart(spec: PodSpec, container: Container): ContainerAmounts {
  const memoryLimit = effectiveLimit(spec, container, 'memory');
  return {
    cpuRequest: container.resources.requests.has('cpu') ? ownAmount(spec, container, 'requests', 'cpu') : undefined,
    cpuLimit: effectiveLimit(spec, container, 'cpu'),
    memoryRequest: ownAmount(spec, container, 'requests', 'memory'),
    memoryLimit,
    ownMemoryLimit:
      amountOf(container.resources.limits, 'memory') > 0n
        ? memoryLimit
        : ownAmount(spec, container, 'limits', 'memory'),
  };
}

/** An in-place update sends a missing CPU request as 0, and an inherited memory limit as the container's own. */
export function amountsOnUpdate(
  spec: PodSpec,
  container: Container,
): ContainerAmounts & { cpuRequest: Traced<bigint> } {
  const amounts = amountsAtStart(spec, container);
  const label = `cpu request of ${container.name}: it has none, which an in-place resize sends as 0`;
  return {
    ...amounts,
    cpuRequest: amounts.cpuRequest ?? given(0n, 'millicores', label),
    ownMemoryLimit: amounts.memoryLimit,
  };
}
