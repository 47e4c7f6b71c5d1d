/** Renders one node of a fixture, and holds the result against its assertions. */

import type { Assertion } from '../../input/own/fixture/assertions.js';
import { checkPins, type Fixture } from '../../input/own/fixture/fixture.js';
import type { FixtureNode } from '../../input/own/fixture/nodes.js';
import { documentAt } from '../../input/text/documents.js';
import { Origins } from '../../input/text/origins.js';
import { namedAt, placedAt } from '../../input/text/placed.js';
import { renderAll } from '../../input/text/rendered.js';
import { InputError, refuse, type Warning } from '../../model/diagnostic.js';
import type { Files } from '../../model/files.js';
import { podOfOwner, podOwner } from '../../model/owner.js';
import { type Location, locate } from '../../model/source.js';
import type { Dependence } from '../../model/unknowns.js';
import { podKey } from '../../pod/pod.js';
import { selectPodsCalled } from '../../setup/select.js';
import { type Setup, setupOf } from '../../setup/setup.js';
import { readRendered, refuseEmpty, targetOf } from '../../setup/snapshot.js';
import { jsonOf } from '../../util/values.js';
import { type Fact, renderedFacts } from '../compare.js';
import { judgeAssertion } from './assertions.js';
import { type ClaimResult, resultOf, type Violation } from './findings.js';
import { Scene } from './scene.js';

export interface AssertionResult extends ClaimResult {
  /** Of the assertion in its cgplan.yaml. */
  readonly location?: Location | undefined;
}

/** A verdict that hangs on a fact that the fixture does not state. */
export interface Undecided {
  /** A pod, or `the kubelet's start`. */
  readonly subject: string;
  readonly dependsOn: readonly Dependence[];
  /** Of the pod in its manifest. */
  readonly location?: Location | undefined;
}

export interface Judged extends Pick<Setup, 'unknownPods'> {
  readonly scene: Scene;
  /** The node has no pod, or the manifests make none. */
  readonly lacksPods: boolean;
  /** Of those that the golden would record. */
  readonly undecided: readonly Undecided[];
  /** What the golden should hold; absent if the fixture has none. */
  readonly facts?: readonly Fact[] | undefined;
  readonly assertions: readonly AssertionResult[];
  readonly warnings: readonly Warning[];
}

function sceneOf({ stated }: Fixture, node: FixtureNode, setup: Setup, origins: Origins): Scene {
  const { resize } = stated;
  const patch = resize && (typeof resize.patch === 'string' ? resize.patch : jsonOf(resize.patch));
  return new Scene(node, setup, { resize: resize?.pod, patch }, origins);
}

/** A golden of chosen pods leaves out kubepods and the tiers too, since every pod moves those. */
function goldenFacts(
  { stated: { golden }, document }: Fixture,
  { setup: { pods }, rendering }: Scene,
): Fact[] | undefined {
  if (golden === false) return undefined;
  const facts = renderedFacts(rendering);
  if (typeof golden !== 'object') return facts;
  const at = documentAt(document, 'golden', 'pods').source;
  if (golden.pods.length === 0)
    refuse('the golden is limited to no pod', { at, remedy: 'Name some, or write "golden: false".' });
  const chosen = golden.pods.flatMap((glob) => selectPodsCalled(pods, glob, at)).map(podKey);
  const keys = new Set<string | undefined>(chosen);
  return facts.filter(({ owner }) => keys.has(podOfOwner(owner)));
}

function undecidedIn(scene: Scene, facts: readonly Fact[] | undefined): Undecided[] {
  const { pods, startDependsOn } = scene.rendering;
  const sources = new Map(scene.pods.map((pod) => [podKey(pod), pod.spec.source]));
  const owners = new Set(facts?.map(({ owner }) => owner));
  return [
    ...(startDependsOn ? [{ subject: "the kubelet's start", dependsOn: startDependsOn }] : []),
    ...pods.flatMap(({ name, dependsOn }) => {
      const source = sources.get(name);
      return dependsOn && owners.has(podOwner(name))
        ? { subject: name, dependsOn, location: source && locate(source) }
        : [];
    }),
  ];
}

/** A rule cannot hold of pods that are not those deployed. */
const notBuilt = (file: string): Violation => ({
  message: 'this kustomization changes the pods, and is not built. Under "manifests", write {kustomize: FOLDER}.',
  location: { file },
});

export function assertionResults(
  { stated, document, unbuilt }: Fixture,
  judge: (assertion: Assertion) => ClaimResult[],
): AssertionResult[] {
  return (stated.assert ?? []).flatMap((assertion, index) => {
    const location = locate(documentAt(document, 'assert', index).source);
    return judge(assertion).map(({ claim, violations }) => ({
      ...resultOf(claim, [...violations, ...unbuilt.map(notBuilt)]),
      location,
    }));
  });
}

function judgeRendered(fixture: Fixture, node: FixtureNode, files: Files, origins: Origins): Judged {
  const [{ stated, document }, { description }] = [fixture, node];
  const documents = namedAt(documentAt(document, 'manifests').source, () => {
    const rendered = renderAll(fixture.manifests, files, targetOf(description));
    origins.learn(rendered);
    return readRendered(rendered, files, stated.select?.namespace);
  });
  const snapshot = { ...refuseEmpty(documents), description };
  const setup = placedAt(documentAt(document, 'select').source, () => setupOf(snapshot, stated.select ?? {}));
  checkPins(node, setup.candidates.all[0].description, setup.spec);
  const scene = sceneOf(fixture, node, setup, origins);
  const assertions = assertionResults(fixture, (assertion) =>
    judgeAssertion(assertion, scene).map(({ claim, violations }) => resultOf(claim, origins.traced(violations))),
  );
  const warnings = [...fixture.warnings, ...scene.rendering.warnings].filter(
    ({ id }) => !stated.ignoreWarnings?.includes(id) && !(node.labels && id === 'selector-assumed'),
  );
  const facts = goldenFacts(fixture, scene);
  const lacksPods = setup.pods.length === 0 || (fixture.manifests.length > 0 && documents.workloads.length === 0);
  return {
    scene,
    facts,
    lacksPods,
    undecided: origins.traced(undecidedIn(scene, facts)),
    assertions,
    warnings: origins.traced(warnings),
    unknownPods: setup.unknownPods,
  };
}

export function judgeNode(fixture: Fixture, node: FixtureNode, files: Files): Judged {
  const origins = new Origins(files);
  try {
    return judgeRendered(fixture, node, files, origins);
  } catch (error) {
    throw error instanceof InputError ? new InputError(origins.traced(error.problems)) : error;
  }
}
