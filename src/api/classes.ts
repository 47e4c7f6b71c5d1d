/** The Priority and RuntimeClass admission plugins. Each gives the spec with what its class supplies, and any objection. */
import { quoted } from '../model/go-messages.js';
import { equalResources } from '../model/resources.js';
import { below, printPath, type Source } from '../model/source.js';
import { nearest } from '../model/suggest.js';
import type { PriorityClass, RuntimeClass } from '../pod/objects.js';
import { type PodSpec, sourceOfField, withSpecFields } from '../pod/pod.js';
import { BUILT_IN_PRIORITY_CLASSES } from '../pod/priority.js';
import { type Supplied, storedList, withSupplied } from './amounts.js';
import type { Fault } from './faults.js';

const DEFAULT_PREEMPTION_POLICY = 'PreemptLowerPriority';

/** What the pod states itself stays in the spec, also where it is objected to. */
export interface Classed {
  readonly spec: PodSpec;
  readonly fault?: Fault;
}

function objection(spec: PodSpec, field: string, text: string, remedy: string): Classed {
  return { spec, fault: { text, at: sourceOfField(spec, [field]), remedy } };
}

function missingClassRemedy(kind: string, name: string, known: readonly string[]): string {
  const meant = nearest(name, known);
  if (meant !== undefined) return `Did you mean "${meant}"?`;
  return `Add the ${kind} to the input; \`kubectl get ${kind.toLowerCase()} -o yaml\` prints those of a cluster.`;
}

type Priority = Partial<PriorityClass> & Pick<PriorityClass, 'value'>;

function findPriority(name: string | undefined, classes: readonly PriorityClass[]): Priority | undefined {
  if (!name)
    return classes.filter(({ globalDefault }) => globalDefault).sort((a, b) => a.value - b.value)[0] ?? { value: 0 };
  const builtIn = BUILT_IN_PRIORITY_CLASSES.get(name);
  return builtIn === undefined ? classes.find((candidate) => candidate.name === name) : { name, value: builtIn };
}

export function applyPriorityClass(spec: PodSpec, classes: readonly PriorityClass[]): Classed {
  const { priorityClassName = '' } = spec;
  const found = findPriority(priorityClassName, classes);
  if (!found) {
    const known = [...BUILT_IN_PRIORITY_CLASSES.keys(), ...classes.map(({ name }) => name)];
    const remedy = missingClassRemedy('PriorityClass', priorityClassName, known);
    return objection(spec, 'priorityClassName', `no PriorityClass with name ${priorityClassName} was found`, remedy);
  }
  const { name, value, preemptionPolicy: classPolicy = DEFAULT_PREEMPTION_POLICY, source } = found;
  const { priority = value, preemptionPolicy = classPolicy } = spec;
  const differs = (field: string, what: string, computed: string | number): Classed => {
    const text = `the ${what} must not be provided in pod spec; priority admission controller computed ${computed} from the given PriorityClass name`;
    return objection(spec, field, text, `Remove ${field}, and name a PriorityClass that has the value you want.`);
  };
  if (priority !== value) return differs('priority', `integer value of priority (${priority})`, value);
  if (preemptionPolicy !== classPolicy) {
    return differs('preemptionPolicy', `string value of PreemptionPolicy (${preemptionPolicy})`, classPolicy);
  }
  const supplied: Supplied = [];
  if (name !== undefined && spec.priority === undefined) {
    supplied.push([
      'priority',
      { kind: 'default', by: `PriorityClass ${quoted(name)}`, from: source && below(source, 'value') },
    ]);
  }
  return {
    spec: withSupplied(withSpecFields(spec, { priorityClassName: name, priority, preemptionPolicy }), supplied),
  };
}

const classOf = (spec: PodSpec, classes: readonly RuntimeClass[]): RuntimeClass | undefined =>
  classes.find(({ name }) => name === spec.runtimeClassName);

function applyOverhead(spec: PodSpec, { name, overhead: stated, source }: RuntimeClass): Classed {
  if (!stated) return { spec };
  const overhead = storedList(stated);
  if (spec.overhead?.size && !equalResources(spec.overhead, overhead)) {
    const text = "pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead";
    return objection(spec, 'overhead', text, 'Remove overhead from the pod: its RuntimeClass sets it.');
  }
  const supplier = (...path: string[]): Source => ({
    kind: 'default',
    by: `RuntimeClass ${quoted(name)}`,
    from: below(source, 'overhead', 'podFixed', ...path),
  });
  const amounts: Supplied = [...overhead.keys()].map((resource) => [
    printPath(['overhead', resource]),
    supplier(resource),
  ]);
  return { spec: withSupplied({ ...spec, overhead }, [['overhead', supplier()], ...amounts]) };
}

function applyScheduling(spec: PodSpec, { handler, nodeSelector, tolerations }: RuntimeClass): Classed {
  for (const [key, value] of nodeSelector) {
    const own = spec.nodeSelector.get(key) ?? value;
    if (own === value) continue;
    const text = `conflict: runtimeClass.scheduling.nodeSelector[${key}] = ${value}; pod.spec.nodeSelector[${key}] = ${own}`;
    return objection(spec, 'nodeSelector', text, `Remove ${key} from the pod's nodeSelector.`);
  }
  const merged = new Map([...spec.nodeSelector, ...nodeSelector]);
  return {
    spec: {
      ...spec,
      runtimeHandler: handler,
      nodeSelector: merged,
      tolerations: [...spec.tolerations, ...tolerations],
    },
  };
}

export function applyRuntimeClass(spec: PodSpec, classes: readonly RuntimeClass[]): Classed {
  const { runtimeClassName } = spec;
  if (runtimeClassName === undefined) return { spec };
  const found = classOf(spec, classes);
  if (!found) {
    const remedy = missingClassRemedy(
      'RuntimeClass',
      runtimeClassName,
      classes.map(({ name }) => name),
    );
    return objection(
      spec,
      'runtimeClassName',
      `pod rejected: RuntimeClass ${quoted(runtimeClassName)} not found`,
      remedy,
    );
  }
  const withOverhead = applyOverhead(spec, found);
  return withOverhead.fault ? withOverhead : applyScheduling(withOverhead.spec, found);
}

/** Checked after validation: only a RuntimeClass may give a pod overhead. */
export function strayOverheadFaults(spec: PodSpec, classes: readonly RuntimeClass[]): Fault[] {
  if (!spec.overhead || classOf(spec, classes)?.overhead) return [];
  const text = 'pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead';
  const remedy = 'Move the amounts to overhead.podFixed of a RuntimeClass, and name that in runtimeClassName.';
  return [{ text, at: sourceOfField(spec, ['overhead']), remedy }];
}
