/** `explain` as a whole. What happened to live pods comes first, and a prediction follows only where one is asked for. */

import { describesNode } from '../../input/node/description.js';
import { readDescription } from '../../input/node/read.js';
import { allocatableList } from '../../kubelet/allocatable.js';
import { Kubelet } from '../../kubelet/kubelet.js';
import { distinct } from '../../model/diagnostic.js';
import type { Files } from '../../model/files.js';
import { isTroubled } from '../../model/outcomes.js';
import { isFinished, isLive, nodeNamesOf, type Pod, podKey } from '../../pod/pod.js';
import { worstFirst } from '../../pod/troubles.js';
import { soleScenario } from '../../setup/scenario.js';
import { namespaceAsked, qualified, refuseEmptyNamespace, unreadPods } from '../../setup/scope.js';
import { podsCalled, selectReplicas } from '../../setup/select.js';
import { readDocuments, refuseEmpty, type Snapshot } from '../../setup/snapshot.js';
import { globMatcher } from '../../util/glob.js';
import { summariseNode } from '../node-summary.js';
import { unknownPodFields } from '../unknown-pods.js';
import { explainEnvironment } from './environment.js';
import { type ExplainOptions, type Explanation, explainSetup, predict } from './explain.js';
import { diagnose, worstTroubleOf } from './happened/diagnose.js';
import { wholePod } from './happened/finding.js';
import { listTroubled, troubledByEvents } from './happened/listing.js';
import { Cluster, type Scene } from './happened/scene.js';
import { explainScenario } from './scenario.js';

const NOTHING = { fixes: [], cgroups: [], allocatable: [] } as const;

/** The user describes a node or asks for files, and so wants what the node would do as well. */
const wantsPrediction = ({ description }: Snapshot, { file }: ExplainOptions): boolean =>
  file !== undefined || describesNode(description);

/** The values of a pod that runs. Unless a prediction is wanted, no replay may say that it does not. */
function valuesOf({ pod, setup, cluster }: Scene, options: ExplainOptions): Partial<Explanation> {
  const asked = { ...options, pod: podKey(pod) };
  if (wantsPrediction(cluster.snapshot, options) && !isFinished(pod))
    return pod.nodeName || cluster.snapshot.nodes.length === 0
      ? { ...predict(cluster.snapshot, asked), isBrief: false }
      : {};
  const own = setup?.pods.find(({ uid }) => uid === pod.uid);
  if (!setup || !own) return {};
  const { ok, pod: verdict, qos, cgroups, warnings } = explainSetup({ ...setup, pods: [own] }, asked, () => NOTHING);
  return ok ? { pod: verdict, qos, cgroups, warnings, isBrief: true } : {};
}

function explainLive(cluster: Cluster, replicas: readonly [Pod, ...Pod[]], options: ExplainOptions): Explanation {
  const troubled = replicas
    .flatMap((pod) => {
      const trouble = worstTroubleOf(cluster, pod);
      return trouble ? { pod, state: trouble.state } : [];
    })
    .sort(worstFirst);
  const pod = troubled[0]?.pod ?? replicas.find((one) => !isFinished(one)) ?? replicas[0];
  const { scene, diagnoses } = diagnose(cluster, pod, true);
  const { setup, real, fault } = scene;
  const values = valuesOf(scene, options);
  const isWell = !diagnoses.some(isTroubled);
  const context = setup && Kubelet.start((diagnoses[0].shownOn ?? setup).spec, { node: setup.nodeObject }).setup;
  const isReplayed = diagnoses.some(({ replay }) => replay);
  const environment = explainEnvironment(pod.spec, real && context && allocatableList(context.resources));
  return {
    ...NOTHING,
    ...(real && context && { node: summariseNode(context) }),
    isBrief: !isReplayed,
    ...values,
    ...(isReplayed && values.isBrief && { isBrief: false, cgroups: [], qos: undefined, pod: undefined }),
    ok: isWell && (values.ok ?? true),
    happened: {
      pod: podKey(pod),
      node: pod.nodeName,
      findings: diagnoses.map(({ rejection: _r, scheduling: _s, shownOn: _c, fixes: _f, ...finding }) => finding),
      ...(replicas.length > 1 && { replicas: replicas.length, troubled: troubled.map((one) => podKey(one.pod)) }),
      ...(fault && { problems: fault.problems }),
    },
    scheduling: diagnoses.find(({ scheduling }) => scheduling)?.scheduling,
    // A node that would not take the pod at all comes before any other trouble.
    ...(!isWell &&
      !values.rejection &&
      !values.startProblems && {
        rejection: diagnoses.find(({ rejection }) => rejection)?.rejection,
        fixes: diagnoses.flatMap(({ fixes }) => fixes?.() ?? []),
      }),
    environment: environment.length > 0 && options.file === undefined ? environment : undefined,
    warnings: distinct([
      ...cluster.snapshot.warnings,
      ...(values.warnings ?? []),
      ...(isReplayed ? (setup?.warnings ?? []) : []),
    ]),
  };
}

export function explainSnapshot(snapshot: Snapshot, options: ExplainOptions): Explanation {
  const { node, each, replicas, resize, patch, file } = options;
  const name = options.pod && qualified(snapshot, options.pod);
  const namespace = snapshot.cluster && name?.includes('/') ? '*' : namespaceAsked(snapshot, options);
  const cluster = new Cluster(snapshot);
  const isWhatIf = each || (replicas ?? resize ?? patch) !== undefined;
  if (snapshot.cluster && !isWhatIf && (name ?? node ?? file) === undefined) refuseEmptyNamespace(snapshot, namespace);
  if (isWhatIf || cluster.pods.length + snapshot.events.length === 0) return predict(snapshot, options);
  const [inNamespace, onNode] = [globMatcher(namespace), globMatcher(node ?? '*')];
  const asked = cluster.pods.filter((pod) => inNamespace(pod.namespace) && onNode(pod.nodeName ?? ''));
  const planned = snapshot.workloads.flatMap(({ kind, template }) =>
    kind === 'Pod' && isLive(template) ? [] : template,
  );
  const strays =
    node === undefined ? troubledByEvents(cluster).filter((one) => !one.namespace || inNamespace(one.namespace)) : [];
  const { warnings } = snapshot;

  if (name !== undefined) {
    if (podsCalled(planned, name).length > 0) return predict(snapshot, options);
    const matches = globMatcher(name);
    const told =
      podsCalled(asked, name).length > 0 ? [] : strays.filter((one) => [one.name, ...one.pods].some(matches));
    if (told[0]) {
      const missing = [wholePod({ namespace: told[0].namespace ?? 'NAMESPACE', name: told[0].name }, 'the pod')];
      return { ok: false, listing: { ...listTroubled(cluster, [], told), missing }, ...NOTHING, warnings };
    }
    if (planned.length > 0 && podsCalled(asked, name).length === 0) return predict(snapshot, options);
    return explainLive(cluster, selectReplicas(asked, name, { kind: 'flag', flag: '--pod' }), options);
  }
  const whole = asked.filter(({ described }) => described !== 'row');
  const [only, second] = whole;
  const isOfState = snapshot.workloads.length === 0 && cluster.pods.length > 0;
  if (only && !second && planned.length === 0 && !isOfState) return explainLive(cluster, [only], options);
  if (whole.length + strays.length === 0 && (cluster.pods.length + planned.length > 0 || snapshot.nodes.length > 0))
    return predict(snapshot, options);
  const listing = listTroubled(cluster, whole, strays);
  const ok = listing.troubled.length === 0;
  const isOneNode = nodeNamesOf(whole).length <= 1;
  if (planned.length === 0 && file === undefined && !(isOneNode && wantsPrediction(snapshot, options)))
    return { ok, listing, ...NOTHING, ...unknownPodFields({ unknownPods: unreadPods(snapshot) }), warnings };
  const predicted = predict(snapshot, options);
  return ok ? predicted : { ...predicted, ok, listing };
}

/** A scenario is explained if it is all that is given, and skipped beside manifests. */
export function explain(options: ExplainOptions, files: Files): Explanation {
  const { manifests = [], pod: _pod, file: _file, ...rest } = options;
  const description = readDescription(options, files);
  const documents = readDocuments(manifests, files, options.namespace, description);
  const scenario = documents.emptiness && soleScenario(documents, rest, files);
  return scenario
    ? explainScenario(scenario, options)
    : explainSnapshot({ ...refuseEmpty(documents), description }, options);
}
