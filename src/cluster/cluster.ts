/** `cgplan/cluster`: fetches what a question needs of a live cluster, as a file that every question reads. */
import { hostFiles } from '../host/files.js';
import { checkedFor, type OptionsOf } from '../input/options.js';
import { printSnapshot, scopeOf } from '../input/own/cluster-snapshot.js';
import { loadText } from '../input/text/load.js';
import { withChartOf } from '../input/text/rendered.js';
import { isValuesFile } from '../input/text/values.js';
import { readAll, refuse } from '../model/diagnostic.js';
import type { Files, Input, TextFile } from '../model/files.js';
import { checked } from '../model/options.js';
import { SNAPSHOT_NAME } from '../model/source.js';
import { podsCalled } from '../setup/select.js';
import { readDocuments } from '../setup/snapshot.js';
import { quote } from '../util/values.js';
import { Client } from './client.js';
import { Gathering } from './gathering.js';
import { contextOf } from './kubeconfig.js';
import { NAME, planFit, planNode, planTriage, planTune, type Subject } from './plans.js';

const QUESTIONS = ['render', 'explain', 'diff', 'fit', 'tune'] as const;
export type LiveQuestion = (typeof QUESTIONS)[number];

export interface Connection extends OptionsOf<'connect'> {
  readonly onProgress?: ((text: string) => void) | undefined;
}

export type CaptureOptions = OptionsOf<'captureCluster'>;

/** All that any question's options say of what to fetch. */
type Asked = Partial<
  Omit<OptionsOf<'render'>, 'pod'> & Pick<OptionsOf<'diff'>, 'to'> & Pick<OptionsOf<'fit'>, 'headroom'>
> & {
  readonly pod?: string | readonly string[] | undefined;
};

const TIMEOUT_SECONDS = 30;

/** These names become parts of paths and selectors. */
function checkName(what: 'node' | 'namespace', name: string | undefined): void {
  if (name === undefined || NAME.test(what === 'node' ? name : name.replace(/[*?]/g, 'a'))) return;
  refuse(`${quote(name)} is not the name of a ${what}`, { remedy: `Give one that \`kubectl get ${what}s\` lists.` });
}

function gather(from: Gathering, subject: Subject, question: LiveQuestion | undefined, each = false): Promise<void> {
  const { planned, names, changesPods } = subject;
  if (question === 'fit') return planFit(from, subject);
  if (question === 'tune') return planTune(from, subject);
  const isOfPlans = planned.length > 0 && names.every((name) => podsCalled(planned, name).length > 0);
  if (question === undefined || (question === 'explain' && !isOfPlans && !changesPods && !each))
    return planTriage(from, subject, question === undefined);
  return planNode(from, subject, each);
}

async function snapshotFor(
  question: LiveQuestion | undefined,
  asked: Asked,
  connection: Connection,
  files: Files,
): Promise<TextFile> {
  const { requestTimeout = TIMEOUT_SECONDS, onProgress } = connection;
  const context = contextOf(connection);
  const node = question === 'fit' ? undefined : asked.node;
  checkName('node', node);
  checkName('namespace', asked.namespace ?? context.namespace);
  const names = [asked.pod ?? [], asked.resize ?? []].flat();
  const own = node !== undefined && names.length === 0 ? '*' : context.namespace;
  const scope = scopeOf({ namespace: context.namespace, asked: own, covers: [], unread: [] }, asked.namespace);
  // Faults in the manifests are found before anything is contacted.
  const header = { name: SNAPSHOT_NAME, text: printSnapshot(scope, [], []) };
  const sides = [asked.manifests ?? [], asked.to?.manifests ?? []];
  const planned = sides.flatMap((side) => readDocuments([header, ...side], files).workloads);
  const subject: Subject = {
    namespace: scope.asked,
    names,
    node,
    planned: planned.map(({ template }) => template),
    hasMachine: Boolean(asked.machine?.length || asked.state?.length),
    changesPods: [asked.resize, asked.replicas, asked.atMax, asked.headroom, asked.to?.replicas].some(
      (one) => one !== undefined,
    ),
  };
  const client = new Client(context, requestTimeout, onProgress);
  try {
    const from = new Gathering(client);
    await gather(from, subject, question, asked.each);
    return { name: SNAPSHOT_NAME, text: from.print(scope) };
  } finally {
    client.close();
  }
}

/** A pipe can be read only once. Helm reads a chart and its values by their paths. */
const loaded = (inputs: readonly Input[], files: Files): Input[] =>
  readAll(inputs, (input) =>
    (typeof input === 'string' && files.kind(input) === 'folder') || isValuesFile(input, files)
      ? input
      : loadText(input, files),
  );

/** Returns the question's options with the cluster's snapshot first among the manifests. */
export async function withCluster<Question extends LiveQuestion>(
  question: Question,
  options: Omit<OptionsOf<Question>, 'manifests'> & { readonly manifests?: readonly Input[] | undefined },
  connection: Connection = {},
  files: Files = hostFiles,
): Promise<OptionsOf<Question>> {
  checked('withCluster', { question }, { question: { kind: QUESTIONS, required: true } });
  checkedFor('connect', connection, 'withCluster');
  const { manifests = [], to, ...rest } = options as Asked;
  checkedFor(question, { ...options, manifests });
  const [before, after] = [
    loaded(manifests, files),
    to?.manifests && loaded(withChartOf(manifests, to.manifests, files), files),
  ];
  const sides = (first: readonly Input[]): Asked => ({
    ...rest,
    manifests: [...first, ...before],
    ...(to && { to: { ...to, manifests: after && [...first, ...after] } }),
  });
  return sides([await snapshotFor(question, sides([]), connection, files)]) as OptionsOf<Question>;
}

/** A snapshot for any question: of the whole cluster, or of what bears on the pods or the node that are named. */
export async function captureCluster(options: CaptureOptions = {}, connection: Connection = {}): Promise<string> {
  checkedFor('connect', connection, 'captureCluster');
  return (await snapshotFor(undefined, checkedFor('captureCluster', options), connection, hostFiles)).text;
}
