/** Carries out a fix in the user's own text, whose comments and layout stay. */
import { type Document, isAlias, isCollection, LineCounter, parseAllDocuments } from 'yaml';
import { expandWorkload } from '../../api/workloads.js';
import { explain, fit, InputError, render, run } from '../../index.js';
import { runs } from '../../model/outcomes.js';
import type { FieldPath } from '../../model/source.js';
import { podKey } from '../../pod/pod.js';
import type { Fix, FixStep } from '../../questions/explain/fixes/fix.js';
import type { ManifestEdit } from '../../questions/explain/fixes/suggestion.js';
import { readDocuments } from '../../setup/snapshot.js';
import { FILES, type State, type Step } from '../state.js';
import { filesOf, fitOptions, nodeOptions, RUN_OPTIONS, renderOptions } from './inputs.js';

/** A document, with the text that it had. */
interface Part {
  readonly document: Document;
  readonly text: string;
  readonly lastLine: number;
}

function partsOf(text: string): Part[] {
  const lineCounter = new LineCounter();
  const documents = [...parseAllDocuments(text, { lineCounter, uniqueKeys: false })];
  return documents.map((document, index) => {
    const end = index + 1 < documents.length ? document.range[2] : text.length;
    const own = text.slice(documents[index - 1]?.range[2] ?? 0, end);
    return { document, text: own.replace(/^---[ \t]*\r?\n/m, ''), lastLine: lineCounter.linePos(end - 1).line };
  });
}

function written({ document, ...part }: Part): Part {
  if (document.directives) document.directives.docStart = null;
  const indentSeq = !/^( *)[^\s#-].*:\n\1- /m.test(part.text);
  return { ...part, document, text: document.toString({ lineWidth: 0, flowCollectionPadding: false, indentSeq }) };
}

function edit(document: Document, pod: FieldPath, { path, value }: ManifestEdit): void {
  const whole = [...pod, ...path];
  // An alias on the way becomes a copy, so that the others that share it keep their values.
  for (let depth = 1; depth < whole.length; depth++) {
    const node = document.getIn(whole.slice(0, depth), true);
    if (isAlias(node)) document.setIn(whole.slice(0, depth), document.createNode(node.toJS(document)));
  }
  const list = whole.slice(0, -1);
  if (value === null) document.deleteIn(whole);
  else if (whole.at(-1) !== '-') document.setIn(whole, value);
  else if (isCollection(document.getIn(list, true))) document.addIn(list, document.createNode(value));
  else document.setIn(list, document.createNode([value]));
}

function manifestsAfter(state: State, subject: string, { kind, edits, removes }: FixStep): string {
  if ((!edits && !removes && kind !== 'order') || !/\S/.test(state.manifests)) return state.manifests;
  const { workloads } = readDocuments([FILES.manifests], filesOf(state));
  const workload = workloads.find((one) => expandWorkload(one).some((pod) => podKey(pod) === (removes ?? subject)));
  const source = workload?.template.spec.source;
  if (!workload || source?.kind !== 'field') return state.manifests;
  const parts = partsOf(state.manifests);
  const line = source.document.locate(source.path)?.line ?? 0;
  const part = parts.find(({ lastLine }) => line <= lastLine);
  if (!part) return state.manifests;
  const [pod, others] = [source.path.slice(0, -1), parts.filter((other) => other !== part)];
  const joined = (some: readonly Part[]): string => some.map(({ text }) => text.replace(/\n?$/, '\n')).join('---\n');
  if (kind === 'order') return joined([part, ...others]);
  const item = pod[0] === 'items' ? pod.slice(0, 2) : undefined;
  if (removes && workload.replicas === 1 && !item) return joined(others);
  if (removes && workload.replicas === 1 && item) part.document.deleteIn(item);
  else if (removes) part.document.setIn([...pod.slice(0, -1), 'replicas'], workload.replicas - 1);
  for (const one of edits ?? []) edit(part.document, pod, one);
  return joined(parts.map((other) => (other === part ? written(part) : other)));
}

/** A pod that a step adds has just limits, which are its requests too. */
function resized(step: Step, edits: readonly ManifestEdit[]): Step {
  if (step.verb !== 'add') return step;
  const amounts = edits.flatMap(({ path, value }) => (path.at(-2) === 'limits' ? [[path.at(-1), `${value}`]] : []));
  return { ...step, limits: { ...step.limits, ...Object.fromEntries(amounts) } };
}

/** For a pod that a step adds; undefined for one of the manifests. With `entirely`, a pod in its way never comes. */
function stepsAfter(state: State, pod: string, fix: FixStep, entirely: boolean): Partial<State> | undefined {
  const isOf = (key: string | undefined) => (step: Step) => step.pod === key || `default/${step.pod}` === key;
  const { steps } = state;
  const own = steps.find((step) => step.verb === 'add' && isOf(pod)(step));
  if (!own || state.question !== 'run') return undefined;
  const { kind, edits = [], removes } = fix;
  const [before, after] = [steps.slice(0, steps.indexOf(own)), steps.slice(steps.indexOf(own) + 1)];
  const others = (some: readonly Step[]): Step[] => some.filter((step) => !isOf(removes)(step));
  if (kind === 'order') return { steps: [own, ...before, ...after] };
  if (removes === undefined) return { steps: [...before, resized(own, edits), ...after] };
  if (entirely) return { steps: others(steps), manifests: manifestsAfter(state, pod, fix) };
  return { steps: [...before, { verb: 'delete', pod: removes.replace(/^default\//, '') }, own, ...others(after)] };
}

/** With no `pod`, whether the kubelet starts. Where a sibling was deleted, it is the last replica's name that goes. */
function works(state: State, pod: string): boolean {
  const files = filesOf(state);
  if (pod === '') return explain(nodeOptions(state), files).ok;
  if (state.question === 'run')
    return [...run(RUN_OPTIONS, files)].every(
      (played) =>
        !(played instanceof InputError) &&
        [...played.steps].every(({ step, subject, ok }) => ok || step !== 'create' || subject !== pod),
    );
  if (state.question === 'fit')
    return fit(fitOptions(state), files).pods.every(({ name, outcome }) => name !== pod || outcome === 'placed');
  return render(renderOptions(state), files).pods.every((verdict) => verdict.name !== pod || runs(verdict));
}

const fieldOf = (assignment: string): string | undefined => assignment.split('=')[0];

function withStep(state: State, pod: string, step: FixStep, entirely: boolean): State {
  const { set = [], withoutFlags, kubernetes = state.kubernetes } = step;
  const kept = state.set.filter((old) => !set.map(fieldOf).includes(fieldOf(old)));
  const flags = new RegExp(`\\s*--(?:${withoutFlags?.join('|')})(?:=\\S*?(?="?(?:\\s|$))| [^\\s-]\\S*)?`, 'g');
  const settings = withoutFlags ? state.settings.replace(flags, '') : state.settings;
  const pods = stepsAfter(state, pod, step, entirely) ?? { manifests: manifestsAfter(state, pod, step) };
  return { ...state, kubernetes, settings, set: [...kept, ...set], ...pods };
}

/** Undefined if the change to the text does not do what the trial showed. */
export function apply(state: State, pod: string, { steps }: Fix): State | undefined {
  try {
    return (state.question === 'run' ? [false, true] : [true])
      .map((entirely) => steps.reduce((before, step) => withStep(before, pod, step, entirely), state))
      .find((applied) => works(applied, pod));
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
