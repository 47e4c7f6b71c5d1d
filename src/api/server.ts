/** The API server, as far as pods' resources go. The first stage that objects gives the answer. */

import { type Warning, warning } from '../model/diagnostic.js';
import type { Cloud } from '../model/instance-type.js';
import { type Gates, type Release, resolveGates } from '../model/releases.js';
import type { ResourceList } from '../model/resources.js';
import { below, type Source } from '../model/source.js';
import type { ClusterObjects, LimitRange } from '../pod/objects.js';
import type { PodPatch } from '../pod/patch.js';
import { isFinished, type Pod, type PodSpec, type QosClass, type StoredPod, withFields } from '../pod/pod.js';
import { decideQos } from '../pod/qos.js';
import type { Labels } from '../pod/scheduling.js';
import { obtain, oncePer } from '../util/memo.js';
import { CONTAINER_LISTS, rereadAmounts } from './amounts.js';
import { applyPriorityClass, applyRuntimeClass, type Classed, strayOverheadFaults } from './classes.js';
import { pairRequestsWithLimits, printPatch } from './corrected-patch.js';
import { defaultAfterAdmission, defaultOnDecode } from './defaults.js';
import { dropDisabledFields } from './disabled-fields.js';
import type { Fault, FieldFault } from './faults.js';
import { fillFromLimitRanges, limitRangeFaults } from './limit-range.js';
import { mergePatch } from './merge-patch.js';
import type { Mutation } from './mutators/mutator.js';
import { mutate, mutationsOf } from './mutators/mutators.js';
import { QuotaLedger } from './quota.js';
import { withDefaultTolerations } from './tolerations.js';
import { unknownContainers } from './unknown-containers.js';
import { metadataFaults, resourceFaults, specFaults } from './validate-pod.js';
import {
  changesNothing,
  gatesMissingForPodLevelResize,
  nodeSizeFaults,
  type Resize,
  resizeFaults,
  resizeWarnings,
} from './validate-resize.js';
import { forbidden, invalid, refusal, type Verdict } from './verdict.js';

export type { Verdict } from './verdict.js';

/** All that follows from a spec, its namespace and its mutations, and so is the same for every replica. */
interface Review {
  /** What validation and quota see. */
  readonly admitted: PodSpec;
  /** What everyone reads afterwards. Defaults run again on the way out of storage. */
  readonly stored: PodSpec;
  readonly qosClass: QosClass;
  /** Those that mutations add. */
  readonly annotations: Labels | undefined;
  readonly mutationFault: Fault | undefined;
  readonly fieldFaults: readonly FieldFault[];
  readonly policyFaults: readonly Fault[];
  readonly warnings: Warning[];
}

/** By namespace and mutations; static pods, which no plugin sees, are under `undefined`. */
type Reviews = Map<string | undefined, WeakMap<PodSpec, Review>>;

/** By objects, release and gates, so that the servers of a question that plays its pods many times share them. */
const reviewsUnder = oncePer((_: ClusterObjects) => oncePer((_: Release) => new Map<string, Reviews>()));

export class ApiServer {
  private quotas: QuotaLedger;
  private readonly reviews: Reviews;
  /** For a pod that this server did not create. A gate that only this kubelet turns off has not kept a field from it. */
  private readonly possibleGates: Gates;
  private readonly adopted = oncePer((spec: PodSpec) => this.settle(spec, false));
  private readonly adoptedStatic = oncePer((spec: PodSpec) => this.settle(spec, true));

  constructor(
    private readonly version: Release,
    private readonly gates: Gates,
    private readonly objects: ClusterObjects,
    private readonly provider?: Cloud,
  ) {
    this.possibleGates = resolveGates(version, new Map(Object.entries(gates).filter(([, on]) => on)));
    this.quotas = new QuotaLedger(objects.resourceQuotas);
    this.reviews = obtain(reviewsUnder(objects)(version), Object.values(gates).join(), (): Reviews => new Map());
  }

  /** An accepted pod is charged to its quotas. A static pod is only defaulted and validated, as its kubelet does. */
  create(pod: Pod): Verdict {
    if (pod.isCopy) {
      const { spec, qosClass } = this.adopted(pod.spec);
      return this.charged(withFields(pod, { spec, qosClass }), spec, []);
    }
    const namespace = pod.isStatic ? undefined : pod.namespace;
    const { objects, version: release, gates, provider } = this;
    const mutations = mutationsOf(pod, { objects, release, gates, provider });
    const key = mutations.length === 0 ? namespace : JSON.stringify([namespace, ...mutations.map(({ key }) => key)]);
    const reviews = obtain(this.reviews, key, () => new WeakMap());
    const review = obtain(reviews, pod.spec, (spec) => this.review(spec, namespace, mutations));
    if (review.mutationFault) return forbidden(pod.name, [review.mutationFault]);
    const ofNames = metadataFaults(pod);
    if (ofNames.length + review.fieldFaults.length > 0) return invalid(pod.name, [...ofNames, ...review.fieldFaults]);
    if (review.policyFaults.length > 0) return forbidden(pod.name, review.policyFaults);
    const annotations = review.annotations ? new Map([...pod.annotations, ...review.annotations]) : pod.annotations;
    const stored: StoredPod = withFields(pod, { spec: review.stored, qosClass: review.qosClass, annotations });
    return this.charged(stored, review.admitted, review.warnings);
  }

  /** A strategic merge patch to the `resize` subresource. An accepted one moves the pod's quota usage. */
  resize(current: StoredPod, patch: PodPatch, nodeAllocatable: ResourceList): Verdict {
    const verdict = this.judgeResize(current, patch, nodeAllocatable);
    if (verdict.accepted) this.quotas.resized(verdict.pod);
    if (verdict.accepted) return verdict;
    const problems = verdict.code === 422 ? unknownContainers(patch, current.spec) : [];
    if (problems.length > 0) return { ...verdict, problems };
    if (current.qosClass !== 'Guaranteed') return verdict;
    const corrected = pairRequestsWithLimits(patch, current.spec);
    const helps = this.judgeResize(current, corrected, nodeAllocatable).accepted;
    return helps ? Object.assign(verdict, { correctedPatch: printPatch(corrected) }) : verdict;
  }

  /** A pod that exists already gains only what any stored pod has. Its amounts are checked, since a copy can be edited. */
  adopt(pod: Pod): Verdict {
    const { faults, spec, qosClass } = (pod.isStatic ? this.adoptedStatic : this.adopted)(pod.spec);
    if (faults.length > 0) return invalid(pod.name, faults);
    const stored = withFields(pod, { spec, qosClass });
    if (!isFinished(pod)) this.quotas.adopt(stored);
    return { accepted: true, pod: stored, warnings: [] };
  }

  /** The pod was deleted or has ended, and gives its quota back. Releasing it again does nothing. */
  release(pod: StoredPod): void {
    this.quotas.release(pod);
  }

  isUnderQuota(pod: StoredPod): boolean {
    return this.quotas.appliesTo(pod);
  }

  /** The same cluster, with the same quota usage, under another version. */
  upgraded(release: Release, gates: Gates): ApiServer {
    const server = new ApiServer(release, gates, this.objects, this.provider);
    server.quotas = this.quotas;
    return server;
  }

  private charged(pod: StoredPod, admitted: PodSpec, warnings: Warning[]): Verdict {
    if (!pod.isStatic && this.objects.resourceQuotas.length > 0) {
      const quotaFaults = this.quotas.faults({ ...pod, spec: admitted });
      if (quotaFaults.length > 0) return Object.assign(forbidden(pod.name, quotaFaults), { overQuota: true as const });
      this.quotas.charge(pod);
    }
    return { accepted: true, pod, warnings };
  }

  private limitRangesOf(namespace: string | undefined): LimitRange[] {
    return this.objects.limitRanges.filter((range) => range.namespace === namespace);
  }

  private applyClasses(spec: PodSpec): Classed {
    const prioritized = applyPriorityClass(spec, this.objects.priorityClasses);
    const classed = applyRuntimeClass(withDefaultTolerations(prioritized.spec), this.objects.runtimeClasses);
    return { spec: classed.spec, fault: prioritized.fault ?? classed.fault };
  }

  private readBack(spec: PodSpec): PodSpec {
    return defaultOnDecode(rereadAmounts(spec), this.gates);
  }

  private review(submitted: PodSpec, namespace: string | undefined, mutations: readonly Mutation[]): Review {
    const isStatic = namespace === undefined;
    const ranges = this.limitRangesOf(namespace);
    const decoded = defaultOnDecode(
      dropDisabledFields(submitted, isStatic ? this.possibleGates : this.gates),
      this.gates,
    );
    const dropsPodLevel = submitted.resources !== undefined && decoded.resources === undefined;
    const classed: Classed = isStatic ? { spec: decoded } : this.applyClasses(fillFromLimitRanges(decoded, ranges));
    const mutated = mutate(classed, mutations, (spec) =>
      fillFromLimitRanges(defaultOnDecode(spec, this.gates), ranges),
    );
    const admitted = isStatic ? mutated.spec : defaultAfterAdmission(mutated.spec, this.gates);
    const rangeFaults = limitRangeFaults(admitted, ranges);
    return {
      admitted,
      stored: this.readBack(admitted),
      qosClass: decideQos(admitted, this.gates).qosClass,
      annotations: mutated.annotations,
      mutationFault: mutated.fault,
      fieldFaults: specFaults(admitted, { rules: this.version.rules, occasion: 'create' }),
      policyFaults:
        isStatic || rangeFaults.length > 0 ? rangeFaults : strayOverheadFaults(admitted, this.objects.runtimeClasses),
      warnings: [
        ...(dropsPodLevel ? [podLevelNotThere(submitted.source, this.version)] : []),
        ...(mutated.warnings ?? []),
      ],
    };
  }

  private settle(found: PodSpec, isStatic: boolean): Pick<StoredPod, 'spec' | 'qosClass'> & { faults: FieldFault[] } {
    const decoded = defaultOnDecode(dropDisabledFields(found, this.possibleGates), this.gates);
    const spec = isStatic ? decoded : defaultAfterAdmission(this.applyClasses(decoded).spec, this.gates);
    return { spec, qosClass: decideQos(spec, this.gates).qosClass, faults: resourceFaults(spec, this.version.rules) };
  }

  /** The spec that validation sees after a patch. */
  private patched({ namespace, spec: before }: StoredPod, patch: PodPatch): PodSpec {
    const { gates } = this;
    const merged = fillFromLimitRanges(
      defaultOnDecode(mergePatch(before, patch), gates),
      this.limitRangesOf(namespace),
    );
    // Upstream discards what a resize may not touch, unless the number of containers changed, which it refuses anyway.
    const keepsCount = CONTAINER_LISTS.every((list) => merged[list].length === before[list].length);
    const discardsPodLevel = keepsCount && gatesMissingForPodLevelResize(gates).length > 0;
    const restoresPodLevel = gates.PodLevelResourcesFixDefaulting && merged.resources === undefined;
    return defaultAfterAdmission(
      discardsPodLevel || restoresPodLevel ? { ...merged, resources: before.resources } : merged,
      gates,
    );
  }

  private judgeResize(current: StoredPod, patch: PodPatch, nodeAllocatable: ResourceList): Verdict {
    const { gates, version } = this;
    if (!gates.InPlacePodVerticalScaling) {
      const remedy = version.rules.resizeIsAlpha
        ? 'Pods can be resized from Kubernetes 1.33. Replace the pod to make this change.'
        : 'Pods have no resize subresource while the gate InPlacePodVerticalScaling is off.';
      return refusal(404, '', [{ text: 'the server could not find the requested resource', at: patch.source, remedy }]);
    }
    const spec = this.patched(current, patch);
    const resize: Resize = { current, spec, source: patch.source, rules: version.rules, gates };
    const fieldFaults = resizeFaults(resize);
    if (fieldFaults.length > 0) return invalid(current.name, fieldFaults);

    const isIdle = changesNothing(resize);
    const policyFaults = [
      limitRangeFaults(spec, this.limitRangesOf(current.namespace)),
      isIdle || version.rules.kubeletChecksResizeCapacity ? [] : nodeSizeFaults(resize, nodeAllocatable),
      this.quotas.faults({ ...current, spec }, current),
    ].find((faults) => faults.length > 0);
    if (policyFaults) return forbidden(current.name, policyFaults);

    const gatesOff = gatesMissingForPodLevelResize(gates);
    const warnings = resizeWarnings(resize);
    if (patch.resources && gatesOff.length > 0) warnings.push(droppedPodLevel(below(patch.source, 'spec'), gatesOff));
    return { accepted: true, pod: { ...current, spec: this.readBack(spec) }, warnings };
  }
}

function podLevelNotThere(spec: Source, { minor, rules }: Release): Warning {
  const how = rules.knowsPodLevelField ? ' without a word' : ' as an unknown field, and kubectl refuses the manifest';
  return warning('pod-level-resources-dropped', `the API server of ${minor} drops spec.resources${how}`, {
    at: below(spec, 'resources'),
    remedy: 'Pod-level resources work from Kubernetes 1.34. Until then, give each container its own.',
  });
}

function droppedPodLevel(spec: Source, gatesOff: readonly string[]): Warning {
  return warning('pod-level-resources-dropped', 'the API server drops these pod-level resources without a word', {
    at: below(spec, 'resources'),
    remedy: `They need ${gatesOff.join(' and ')}, which this version lacks or has turned off.`,
  });
}
