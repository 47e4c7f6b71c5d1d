/** Holds a fixture's assertions against its rendering. A subject that is not there is a failure, never a pass. */

import { RESIZED } from '../../input/manifests/vertical-autoscalers.js';
import type { Assertion } from '../../input/own/fixture/assertions.js';
import type { FixtureNode } from '../../input/own/fixture/nodes.js';
import { CpuSet } from '../../model/cpuset.js';
import { runs } from '../../model/outcomes.js';
import { containerOwner, podOwner } from '../../model/owner.js';
import { firstFew } from '../../model/phrases.js';
import { Quantity } from '../../model/quantity.js';
import { belowPath, type Source } from '../../model/source.js';
import { didYouMean } from '../../model/suggest.js';
import { dependenceText } from '../../model/unknowns.js';
import { allContainers, type Container, type Pod, type PodSpec, podKey, runningContainers } from '../../pod/pod.js';
import { weigh } from '../../setup/candidates.js';
import { choicesFor, podsCalled, podsMatching, printPodSelector } from '../../setup/select.js';
import { globMatcher } from '../../util/glob.js';
import { cgroupFacts } from '../compare.js';
import type { PodVerdict } from '../pod-verdicts.js';
import type { Rendering } from '../render.js';
import { blamed, probesOf, unboundedAmong } from './autoscaled.js';
import { containerClaims, notThrottledBelow, type Subject } from './claims.js';
import {
  type ClaimResult,
  type Finding,
  failing,
  outcomeOf,
  resultOf,
  sourceOfResources,
  type Violation,
} from './findings.js';
import { headroomViolations, printMargin } from './headroom.js';
import type { Scene } from './scene.js';

/** The same CPUs in another spelling, or the same amount with a unit, is the same value. */
function sameValue(file: string, actual: string, wanted: string): boolean {
  const cpus = file.startsWith('cpuset.') ? CpuSet.tryParse(wanted) : undefined;
  if (cpus instanceof CpuSet) return `${cpus}` === actual;
  const amount = /^(memory|hugetlb)\./.test(file) ? Quantity.tryParse(wanted) : undefined;
  return actual === (amount instanceof Quantity && amount.isWhole ? `${amount.value}` : wanted.trim());
}

function fileFinding({ cgroups }: Rendering, owner: string, file: string, wanted: string): Finding {
  const cgroup = Object.hasOwn(cgroups, owner) ? cgroups[owner] : undefined;
  if (!cgroup) return [false, `has no cgroup. ${didYouMean(owner, Object.keys(cgroups))}`];
  const facts = cgroupFacts({ [owner]: cgroup }).map(({ field, value }): [string, string] => [field, value]);
  const values = new Map([...Object.entries(cgroup.files), ...facts]);
  const actual = values.get(file);
  if (actual === undefined) return [false, `has no ${file}. ${didYouMean(file, values.keys())}`];
  return [sameValue(file, actual, wanted), actual === '' ? `has an empty ${file}` : `has ${file} = ${actual}`];
}

export const appliesTo = ({ nodes }: Assertion, { name = '' }: FixtureNode): boolean =>
  nodes?.some((glob) => globMatcher(glob)(name)) ?? true;

/** Says which part of the selector is at fault. */
export function nothingMatches(stated: Assertion, pods: readonly Pod[]): Violation {
  const { pod = '*', namespace = '*' } = stated;
  const [named, placed] = [podsCalled(pods, pod), podsMatching(pods, { pod, namespace })];
  const labels = new Set(placed.flatMap((one) => [...one.labels].map(([key, value]) => `${key}=${value}`)));
  const hint =
    named.length === 0
      ? choicesFor(pods, pod)
      : placed.length === 0
        ? didYouMean(namespace, new Set(named.map((one) => one.namespace)))
        : `The pods have ${labels.size > 0 ? `the labels ${firstFew([...labels], 8)}` : 'no labels'}.`;
  return { message: `no pod matches "${printPodSelector(stated)}". ${hint}` };
}

/** A rule cannot hold of pods that are not known. An assertion that names its pod is about no others. */
export function unknownAmong({ pod = '*', namespace = '*', cgroup }: Assertion, { setup }: Scene): Violation[] {
  if (cgroup !== undefined || !/[*?]/.test(pod)) return [];
  return setup.unknownPods
    .filter((one) => !one.isUnread && globMatcher(namespace)(one.namespace))
    .map(({ kind, name }) => ({ message: `the pods of ${kind} ${name} are not known` }));
}

/** The resources that keep a pod from being Guaranteed, or else its first. */
function classSource(spec: PodSpec): Source {
  if (spec.resources) return belowPath(spec.source, ['resources']);
  const isLoose = ({ resources: { requests, limits } }: Container): boolean =>
    ['cpu', 'memory'].some((name) => !limits.has(name) || requests.get(name)?.nano !== limits.get(name)?.nano);
  return sourceOfResources(spec, (allContainers(spec).find(isLoose) ?? spec.containers[0])?.name);
}

class PodJudge {
  private readonly pods: readonly Pod[];
  private readonly verdicts: ReadonlyMap<string, PodVerdict>;

  constructor(
    private readonly stated: Assertion,
    private readonly scene: Scene,
    /** A pod that does not run then breaks only the claims that it does. */
    private readonly excusesStopped: boolean,
  ) {
    this.pods = podsMatching(scene.pods, stated);
    this.verdicts = new Map(scene.rendering.pods.map((verdict) => [verdict.name, verdict]));
  }

  *results(): Generator<ClaimResult> {
    const { scene } = this;
    // Of several nodes, each may leave the pods to the others; judgeAcross sees that not all do.
    if (this.pods.length === 0 && scene.node.name !== undefined) return;
    const { admitted, reason, qosClass, notThrottledBelow: least, container, files = [] } = this.stated;
    if (admitted !== undefined)
      yield this.ofVerdicts(`admitted: ${admitted}`, (verdict) => [runs(verdict) === admitted, outcomeOf(verdict)]);
    if (reason !== undefined)
      yield this.ofVerdicts(`reason: ${reason}`, (verdict) => [verdict.reason === reason, outcomeOf(verdict)]);
    if (qosClass !== undefined) {
      yield this.ofVerdicts(`qosClass: ${qosClass}`, (verdict, pod) =>
        verdict.qosClass === qosClass || (this.excusesStopped && !verdict.qosClass)
          ? [true, '']
          : [false, verdict.qosClass ? `is ${verdict.qosClass}` : outcomeOf(verdict), classSource(scene.specOf(pod))],
      );
    }
    for (const [claim, judge] of containerClaims(this.stated))
      yield this.ofContainers(claim, (pod, one) => judge(this.subject(pod, one)));
    if (least) {
      yield this.ofContainers(
        `notThrottledBelow: ${least}`,
        (pod, one) => notThrottledBelow(this.subject(pod, one), scene.specOf(pod), one, least),
        (pod) => allContainers(scene.specOf(pod)),
      );
    }
    for (const [file, wanted] of files) {
      const read = (owner: string): Finding => fileFinding(scene.rendering, owner, file, wanted);
      const claim = `${file}: ${wanted}`;
      yield container === undefined
        ? this.ofRunning(claim, (pod) => failing(podKey(pod), read(podOwner(podKey(pod))), pod.spec.source))
        : this.ofContainers(claim, (pod, { name }) => read(containerOwner(podKey(pod), name)));
    }
  }

  private subject(pod: Pod, { name }: Container): Subject {
    const { scene } = this;
    return {
      rendering: scene.nodeOf(pod),
      devices: scene.setup.spec.devices,
      pod: podKey(pod),
      container: name,
      whyNotPinned: scene.guarantees.get(podKey(pod))?.containers?.get(name)?.whyNotPinned,
    };
  }

  /** Nothing holds of a pod that is undecided. */
  private ofPods(claim: string, judge: (pod: Pod, verdict: PodVerdict) => Violation[]): ClaimResult {
    if (this.pods.length === 0) return resultOf(claim, [nothingMatches(this.stated, this.scene.pods)]);
    const violations = this.pods.flatMap((pod) => {
      const verdict = this.verdicts.get(podKey(pod));
      if (verdict && verdict.outcome !== 'undecided') return judge(pod, verdict);
      return failing(podKey(pod), [false, verdict ? outcomeOf(verdict) : 'was not created'], pod.spec.source);
    });
    return resultOf(claim, violations);
  }

  private ofVerdicts(claim: string, judge: (verdict: PodVerdict, pod: Pod) => Finding): ClaimResult {
    return this.ofPods(claim, (pod, verdict) => failing(verdict.name, judge(verdict, pod), pod.spec.source));
  }

  private ofRunning(claim: string, judge: (pod: Pod) => Violation[]): ClaimResult {
    return this.ofPods(claim, (pod, verdict) =>
      runs(verdict) ? judge(pod) : failing(verdict.name, [this.excusesStopped, outcomeOf(verdict)], pod.spec.source),
    );
  }

  private ofContainers(
    claim: string,
    judge: (pod: Pod, container: Container) => Finding,
    among: (pod: Pod) => readonly Container[] = ({ spec }) => runningContainers(spec),
  ): ClaimResult {
    const { container: glob = '*' } = this.stated;
    const matches = globMatcher(glob);
    return this.ofRunning(claim, (pod) => {
      const [key, all] = [podKey(pod), among(pod)];
      const chosen = all.filter(({ name }) => matches(name));
      if (chosen.length === 0) {
        const hint = didYouMean(
          glob,
          all.map(({ name }) => name),
        );
        return failing(key, [false, `has no running container "${glob}". ${hint}`], pod.spec.source);
      }
      return chosen.flatMap((one) =>
        failing(`${key}/${one.name}`, judge(pod, one), sourceOfResources(pod.spec, one.name)),
      );
    });
  }
}

/** Each claim is named after its subject: `web/app cpuQuota: false`. */
function claimsOn(stated: Assertion, scene: Scene, excusesStopped = false): ClaimResult[] {
  const { container, cgroup, headroom, files = [] } = stated;
  if (headroom?.size) {
    return [...headroom].map(([resource, margin]) =>
      resultOf(`headroom of ${resource}: ${printMargin(margin)}`, headroomViolations(scene, resource, margin)),
    );
  }
  if (cgroup !== undefined) {
    return [...files].map(([file, wanted]) =>
      resultOf(
        `${cgroup} ${file}: ${wanted}`.trimEnd(),
        failing(cgroup, fileFinding(scene.rendering, cgroup, file, wanted)),
      ),
    );
  }
  const subject = `${printPodSelector(stated)}${container === undefined ? '' : `/${container}`}`;
  const results = [...new PodJudge(stated, scene, excusesStopped).results()];
  return results.map((result) => ({ ...result, claim: `${subject} ${result.claim}`.trimEnd() }));
}

/** The claims of `stated` that a pod can break just by growing. */
function aboutRoom(stated: Assertion, scene: Scene): Assertion {
  const { pod, namespace, labels, selector, container, admitted, reason, headroom, oneNumaNode, oneNumaNodeWith } =
    stated;
  const pinsMemory = scene.rendering.node.kubelet.memoryManagerPolicy === 'Static';
  const ofMemory = pinsMemory && { oneNumaNode, oneNumaNodeWith };
  return { pod, namespace, labels, selector, container, admitted, reason, headroom, ...ofMemory };
}

/** A claim must also hold whatever VerticalPodAutoscalers make of the pods. */
function claimsUnderAutoscalers(stated: Assertion, scene: Scene): ClaimResult[] {
  const [results, probes] = [claimsOn(stated, scene), probesOf(scene)];
  if (probes.length === 0) return results;
  const subjects = stated.headroom ? scene.pods : podsMatching(scene.pods, stated);
  const ofRoom = new Set(claimsOn(aboutRoom(stated, scene), scene).map(({ claim }) => claim));
  const sharesNode = !scene.setup.each && (stated.admitted === true || stated.headroom);
  const probed = probes.map((probe) => ({ probe, found: claimsOn(stated, probe.scene, !probe.isLeast) }));
  return results.map((result, index) => {
    if (result.violations.length > 0) return result;
    const broken = probed.map(({ probe, found }) =>
      (found[index]?.violations ?? []).map((one) => blamed(one, probe, subjects)),
    );
    const resources = stated.headroom ? [...stated.headroom.keys()].slice(index, index + 1) : RESIZED;
    const ofBounds = ofRoom.has(result.claim)
      ? unboundedAmong(scene, sharesNode ? scene.pods : subjects, resources)
      : [];
    return resultOf(result.claim, [ofBounds, ...broken].find(({ length }) => length > 0) ?? []);
  });
}

/** On a node that is described in part, a claim must hold whatever the unknown facts are. */
export function judgeAssertion(stated: Assertion, scene: Scene): ClaimResult[] {
  if (!appliesTo(stated, scene.node)) return [];
  const places = new Map<string, Violation['location']>();
  const doubts = weigh(scene.setup.candidates, (candidate) => {
    const results = claimsUnderAutoscalers(stated, scene.on(candidate));
    for (const { claim, violations } of results) places.set(claim, places.get(claim) ?? violations[0]?.location);
    return new Map(results.map(({ claim, failures }) => [claim, failures.length > 0 ? 'it fails' : 'it holds']));
  });
  return claimsUnderAutoscalers(stated, scene).map(({ claim, violations }) => {
    const dependsOn = violations.length === 0 ? doubts.get(claim) : undefined;
    const doubt = dependsOn
      ? [{ message: `undecided. ${dependenceText(dependsOn)}`, location: places.get(claim) }]
      : [];
    return resultOf(claim, [...violations, ...doubt, ...unknownAmong(stated, scene)]);
  });
}
