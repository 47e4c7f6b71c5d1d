/** What should these requests and limits be? */
import type { OptionsOf } from '../../../input/options.js';
import { type Notes, readUsage } from '../../../input/usage/read.js';
import { allocatableList } from '../../../kubelet/allocatable.js';
import { distinct, refuse } from '../../../model/diagnostic.js';
import type { Files } from '../../../model/files.js';
import { amountOf } from '../../../model/resources.js';
import { podKey, runningContainers } from '../../../pod/pod.js';
import type { Snapshot } from '../../../setup/snapshot.js';
import { groupBy } from '../../../util/group.js';
import { sum } from '../../../util/numbers.js';
import { summariseNode } from '../../node-summary.js';
import { unknownPodFields } from '../../unknown-pods.js';
import { type Advice, advise, type Case, caseOf } from './advise.js';
import { RESOURCES, type Resource } from './history.js';
import { mainSetup, Nodes } from './nodes.js';
import { Quotas } from './quota.js';
import { tryResizes } from './resize.js';
import type { TriedResize, TunedWorkload, UsageTuning } from './result.js';
import { sizeIn } from './sizes.js';
import { matchUsage, refuseUnmatched, subjectsAmong, subjectsOf } from './subjects.js';
import { podRequestOf, tunedOf } from './tuned.js';

/** Those that only give room back go first, so that the others can have it. */
function grows({ brief, own }: Case): boolean {
  return runningContainers(brief.pod.spec).some(({ name, resources }) =>
    RESOURCES.some((resource) => {
      const [size, now] = [own.containers.get(name)?.[resource], sizeIn(resources, resource)];
      return (size?.request ?? 0) > (now.request ?? 0) || (size?.limit ?? 0) > (now.limit ?? Infinity);
    }),
  );
}

function resizesOf(advised: ReadonlyMap<Case, Advice>, nodes: Nodes): Map<string, TriedResize> {
  const resizings = [...advised].flatMap(([{ subject, measured }, { taken }]) => {
    const usages = new Map(measured.map((usage) => [usage.name, usage]));
    const running = subject.live.filter(({ nodeName }) => nodeName);
    return taken ? running.map((pod) => ({ pod, proposal: taken.proposal, usage: usages.get(pod.name) })) : [];
  });
  const byNode = groupBy(resizings, ({ pod }) => pod.nodeName ?? '');
  return new Map([...byNode].flatMap(([name, own]) => [...tryResizes(nodes.setupOf(name), own)]));
}

const hundredths = (amount: number): number => Math.round(100 * amount) / 100 || 0;

function savingsOf(workloads: readonly TunedWorkload[], cases: readonly Case[], { main }: Nodes): UsageTuning['saved'] {
  const { setup } = main.node.kubelet;
  const saved = {
    cpu: sum(workloads.map((one) => one.saved.millicores)),
    memory: sum(workloads.map((one) => one.saved.bytes)),
  };
  const requested = (resource: Resource): number =>
    sum(cases.map(({ subject, brief }) => subject.replicas * podRequestOf(brief.pod, resource)));
  const filled = (amount: (resource: Resource) => number): number =>
    Math.max(
      ...RESOURCES.map((resource) => amount(resource) / Number(amountOf(allocatableList(setup.resources), resource))),
    );
  const nodes = filled(requested) - filled((resource) => requested(resource) - saved[resource]);
  return {
    cores: saved.cpu / 1000,
    gibibytes: hundredths(saved.memory / 2 ** 30),
    ...(!summariseNode(setup).example && { nodes: hundredths(nodes) }),
  };
}

export function tuneUsage(snapshot: Snapshot, options: OptionsOf<'tune'>, files: Files): UsageTuning {
  const { objects } = snapshot;
  const setup = mainSetup(snapshot, options);
  const all = subjectsOf(snapshot.workloads);
  const subjects = subjectsAmong(all, setup.pods);
  if (subjects.length === 0) refuse('there are no pods to size', { remedy: 'Name a manifest with pods.' });
  const notes: Notes = { warnings: [], assumptions: [] };
  const usage = readUsage(options.usage ?? [], files, notes);
  const { podsOf, torn, assumptions } = matchUsage(all, usage);
  if (!subjects.some((subject) => podsOf.has(subject))) refuseUnmatched(subjects, usage, notes, torn);

  const [nodes, quotas, chosen] = [new Nodes(snapshot, setup), new Quotas(objects.resourceQuotas), new Set(subjects)];
  const known = all
    .filter((subject) => chosen.has(subject) || quotas.governs(subject))
    .map((subject) => caseOf(subject, podsOf.get(subject) ?? [], nodes.trialFor(subject), objects, usage.step));
  for (const { subject, before } of known) if (before.stored) quotas.adopt(subject, before.stored);
  const cases = known.filter(({ subject }) => chosen.has(subject));
  const advised = new Map(
    [...cases.filter((one) => !grows(one)), ...cases.filter(grows)].map((one) => [
      one,
      advise(one, quotas, options.podBudget ?? true),
    ]),
  );
  const resizes = resizesOf(advised, nodes);
  const workloads = cases.map((one) => ({
    ...tunedOf(one, advised.get(one) ?? {}),
    measuredIn: torn.get(one.subject),
    resizes: one.subject.live.flatMap((pod) => resizes.get(podKey(pod)) ?? []),
  }));

  const kills = ({ containers, budget }: TunedWorkload): boolean =>
    [budget?.replay, ...containers.map(({ replay }) => replay?.recommended)].some((replay) => replay?.kills);
  const advices = [...advised.values()];
  const node = summariseNode(nodes.main.node.kubelet.setup);
  return {
    question: 'usage',
    ok: advices.some(({ taken }) => taken) && !advices.some(({ objection }) => objection) && !workloads.some(kills),
    // Pods that are not known bear on these sizes only through a quota.
    ...unknownPodFields({ unknownPods: setup.unknownPods.filter((one) => one.isUnread || quotas.governs(one)) }),
    saved: savingsOf(workloads, cases, nodes),
    stepSeconds: usage.step,
    workloads,
    node: { ...node, assumptions: [...notes.assumptions, ...assumptions, ...node.assumptions] },
    warnings: distinct([...setup.warnings, ...notes.warnings]),
  };
}
