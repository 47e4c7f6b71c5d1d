/**
 * Every option, once. The flags and their help, the library's checks and types, and a fixture's `select` are derived
 * from this table. `--help` loads it, so it imports no engine.
 */

import { type AnyShape, checked, type Rule, type Values } from '../model/options.js';
import { capitalised } from '../model/phrases.js';
import { MAX_POOL_NODES, MAX_REPLICAS } from './text/limits.js';

export interface Row extends Rule {
  /** Without help there is no flag. `{name}` quotes that entry of questions/known.evaluate.ts. */
  readonly help?: string;
  /** What the help calls the flag's value. */
  readonly value?: string;
  readonly short?: string;
  /** The flag's value when it is left out. A boolean that is true by default is turned off by `--no-NAME`. */
  readonly default?: string | true;
  /** Its `--to-…` flag adds to it, where the others replace. */
  readonly adds?: true;
  /** It names a path that is written. */
  readonly writes?: true;
}

interface Section {
  /** The questions that take these options. A command has the flags of the questions that it asks. */
  readonly of: readonly string[];
  readonly heading?: string;
  /** The command line acts on these itself, and the library does not take them. */
  readonly flagsOnly?: true;
  readonly rows: Readonly<Record<string, Row>>;
}

const NODE = {
  machine: {
    kind: 'inputs',
    value: 'file|type|spec',
    help: 'a Node, lscpu output and the like, an instance type, a preset, or sockets=2,cores=24,… (default: {machine})',
  },
  kubelet: { kind: 'inputs', value: 'file|preset', help: 'a file of configuration or flags, or a preset: {kubelets}' },
  set: { kind: 'texts', value: 'path=value', adds: true, help: 'one KubeletConfiguration field' },
  featureGates: { kind: 'texts', value: 'A=true,B=false', adds: true, help: 'kubelet feature gates' },
  device: { kind: 'texts', value: 'name=4@0,4@1', help: 'devices on NUMA nodes, or name=5 on none' },
  state: { kind: 'inputs', value: 'file', help: "a real node's checkpoints, pod list or capture" },
  kubernetes: { kind: 'text', value: 'version', help: '{minors} (default: {minor})' },
  runtime: { kind: 'text', value: 'runtime', help: '[containerd/|cri-o/]runc|crun[@VERSION] (default: {runtime})' },
} as const;

const MANIFESTS = { manifests: { kind: 'inputs' } } as const;

/** Which pods arrive on the node. Also a fixture's `select`. */
export const SELECTION = {
  replicas: { kind: 'count', range: [0, MAX_REPLICAS], value: 'n', help: 'this many pods of each workload' },
  atMax: { kind: 'boolean', help: 'each autoscaled workload at its maximum' },
  pod: { kind: 'texts', value: 'glob', help: 'only the pods or workloads that match' },
  namespace: { kind: 'text', short: 'n', value: 'name', help: 'only this namespace' },
  node: { kind: 'text', value: 'name', help: 'of a live pod list, only the pods on this node' },
  each: { kind: 'boolean', help: 'one pod of each workload, each on a fresh node' },
} as const;

const { pod, each, ...ARRIVING } = SELECTION;

const LOAD = {
  load: { kind: 'input', value: 'file', help: 'the load of each container (docs/simulate.md); flags override it' },
  duration: { kind: 'figure', value: 'time', help: 'how long to simulate (default: 10m)' },
  container: {
    kind: 'text',
    value: 'pod[/container]',
    help: 'whom the flags and targets are for (default: every app container)',
  },
  threads: { kind: 'figure', value: 'n', help: 'threads that do the CPU work (default: few and many are tried)' },
  busy: { kind: 'boolean', help: 'every thread is in a busy loop' },
  cpuPerRequest: { kind: 'figure', value: 'time', help: 'CPU time of one request, such as 20ms' },
  rate: { kind: 'figure', value: 'n/time', help: 'requests, such as 50/s' },
  every: { kind: 'figure', value: 'time', help: 'instead of --rate: the time between requests' },
  batch: { kind: 'figure', value: 'n', help: 'requests that arrive together (default: 1)' },
  arrivals: {
    kind: 'text',
    value: 'even|random',
    help: 'evenly spaced, or as from many clients (default: both are tried)',
  },
  memory: { kind: 'figure', value: 'size', help: 'memory in use from the start, such as 200Mi' },
  leak: { kind: 'figure', value: 'size/time', help: 'growth of that memory, such as 1Mi/s' },
  pageCache: { kind: 'figure', value: 'size', help: 'files that are read once' },
} as const;

const SEED = { kind: 'count', range: [0, 0xffff_ffff], value: 'n', help: 'seed of the orders (default: 1)' } as const;

const COUNTERPARTS = { ...MANIFESTS, replicas: SELECTION.replicas, ...NODE } as const;

const SETS_UP_PODS = ['render', 'diff', 'initFixture', 'simulate', 'endpoints', 'bench'] as const;
const ONE_NODE = [...SETS_UP_PODS, 'explain'] as const;

/** In the order of the help. */
const OPTIONS = [
  { of: [...ONE_NODE, 'verify', 'tune', 'fetchUsage'], rows: MANIFESTS },
  { of: ['fit'], rows: { manifests: { kind: 'inputs', required: true } } },
  {
    of: [...ONE_NODE, 'fit', 'verify', 'tune'],
    flagsOnly: true,
    rows: {
      values: { kind: 'inputs', short: 'f', value: 'file', help: "values for the chart's folder among the paths" },
    },
  },
  { of: ['run'], rows: { scenarios: { kind: 'inputs', required: true } } },
  { of: ['verify'], rows: { capture: { kind: 'text', required: true } } },
  { of: ['initFixture'], rows: { folder: { kind: 'text', required: true } } },
  {
    of: ['fit', 'simulate', 'simulateCgroups', 'bench', 'tune', 'fetchUsage'],
    rows: { onProgress: { kind: 'function' } },
  },
  { of: ['check'], flagsOnly: true, rows: { init: { kind: 'boolean', help: 'make a fixture and its golden' } } },
  {
    of: ['check'],
    rows: {
      folders: { kind: 'texts', required: true },
      update: { kind: 'boolean', help: 'rewrite the goldens that are missing or differ' },
    },
  },
  {
    of: ['describeMachine', 'instanceTypes'],
    rows: { machine: { kind: 'inputs', value: 'file|type|spec', help: 'one more source, as other commands take it' } },
  },
  {
    of: ['describeMachine'],
    rows: { state: { kind: 'inputs', value: 'file', help: 'a capture, or a memory checkpoint' } },
  },
  {
    of: ['instanceTypes'],
    heading: 'For a list of instance types',
    rows: { kubelet: NODE.kubelet, set: NODE.set, kubernetes: NODE.kubernetes },
  },
  {
    of: ['serve'],
    rows: {
      socket: { kind: 'text', required: true, value: 'path', default: 'kubelet.sock', help: 'the Unix socket to make' },
      metricsPort: { kind: 'count', value: 'port', help: 'on 127.0.0.1 (default: any free port)' },
      rateLimit: { kind: 'boolean', default: true, help: "lift the kubelet's limit of 100 calls a second" },
    },
  },
  { of: ['diff'], heading: 'The change', rows: { to: { kind: COUNTERPARTS, required: true } } },
  { of: ['simulate'], heading: 'The load', rows: LOAD },
  {
    of: ['simulate'],
    heading: 'The question',
    rows: {
      target: {
        kind: 'texts',
        value: 'measure=most',
        help: 'p50, p90, p95, p99, mean or max=50ms; throttled=1%; kills=0; stalled=0s',
      },
      sweep: {
        kind: ['cpu', 'memory'],
        value: 'resource',
        help: 'find the smallest limit that meets the targets, by default throttled=1% or kills=0',
      },
    },
  },
  {
    of: ['simulateCgroups'],
    heading: 'The question',
    rows: {
      cgroups: {
        kind: 'input',
        required: true,
        value: 'file',
        help: 'instead of manifests: a bare cgroup tree with its workloads',
      },
    },
  },
  {
    of: ['explain'],
    heading: 'The question',
    rows: {
      pod: { kind: 'text', value: 'name', help: 'the pod or workload to explain' },
      file: { kind: 'text', value: 'glob', help: 'only these cgroup files, such as cpu.max or "memory.*"' },
    },
  },
  {
    of: ['tune', 'simulate', 'fetchUsage'],
    heading: 'Measured usage',
    rows: {
      usage: {
        kind: 'inputs',
        secret: true,
        value: 'file|url',
        help: "a Prometheus URL or saved reply, Grafana's CSV, a cAdvisor scrape, stats/summary, PodMetrics or kubectl top",
      },
    },
  },
  {
    of: ['fetchUsage'],
    heading: 'Measured usage',
    rows: {
      since: { kind: 'text', value: 'time', help: 'how much history to fetch (default: 14d)' },
      until: { kind: 'text', value: 'date', help: 'where it ends (default: now)' },
      step: { kind: 'text', value: 'time', help: 'between its samples (default: 5m)' },
      usageToken: { kind: 'input', secret: true, value: 'file', help: 'holds a bearer token for the URL' },
      usageHeader: { kind: 'texts', secret: true, value: 'name: value', help: 'to send to the URL' },
    },
  },
  {
    of: ['fetchUsage'],
    heading: 'Measured usage',
    flagsOnly: true,
    rows: { saveUsage: { kind: 'text', value: 'file', writes: true, help: 'keep what was fetched, for --usage' } },
  },
  {
    of: ['tune'],
    heading: 'The question',
    rows: { podBudget: { kind: 'boolean', default: true, help: 'give no pod a new pod-level budget' } },
  },
  {
    of: ['tune'],
    heading: 'Kubelet policies',
    rows: {
      policies: { kind: 'boolean', help: 'find the kubelet settings that serve these pods best on this machine' },
      orders: { kind: 'count', range: [1, 100_000], value: 'n', help: 'of arrival and departure (default: 200)' },
      seed: SEED,
      replicas: SELECTION.replicas,
      atMax: SELECTION.atMax,
    },
  },
  { of: [...ONE_NODE, 'fit', 'verify', 'tune'], heading: 'The node', rows: NODE },
  { of: ['tune'], heading: 'The pods', rows: { namespace: SELECTION.namespace, node: SELECTION.node, pod } },
  { of: ['fetchUsage'], rows: { namespace: { kind: 'text' }, pod: { kind: 'texts' } } },
  { of: ['captureCluster'], heading: 'The pods', rows: { namespace: SELECTION.namespace, node: SELECTION.node, pod } },
  { of: ONE_NODE, heading: 'The pods', rows: ARRIVING },
  { of: SETS_UP_PODS, heading: 'The pods', rows: { pod } },
  { of: ['render', 'explain', 'diff', 'initFixture'], heading: 'The pods', rows: { each } },
  {
    of: ['render', 'explain', 'initFixture'],
    heading: 'The pods',
    rows: {
      resize: { kind: 'text', value: 'pod', help: 'then resize this pod in place, by --patch' },
      patch: { kind: 'text', value: 'json', help: 'the patch, as kubectl patch --subresource resize takes it' },
    },
  },
  {
    of: ['fit'],
    heading: 'The cluster',
    rows: {
      nodes: { kind: 'count', range: [0, MAX_POOL_NODES], value: 'n', help: 'make this many from the node options' },
      replicas: SELECTION.replicas,
      atMax: SELECTION.atMax,
      namespace: {
        ...SELECTION.namespace,
        help: 'of a live cluster: for manifests that name none, and whose pods to place',
      },
      ignoreResource: { kind: 'texts', value: 'glob', help: 'an extended resource that an extender manages' },
    },
  },
  {
    of: ['fit'],
    heading: 'Further questions',
    rows: {
      feasible: { kind: 'boolean', help: "list each pod's feasible nodes" },
      headroom: { kind: 'texts', value: 'glob', help: 'how many more pods of these workloads fit' },
      addNodes: { kind: 'boolean', help: 'how many nodes each pool would need for the pods that have none' },
      orders: {
        kind: 'count',
        range: [1, 1_000_000],
        value: 'n',
        help: 'try this many arrival orders on each node that pins CPUs, memory or devices',
      },
      node: { kind: 'text', value: 'name', help: 'try them on this node only; also the node that --state is about' },
      seed: SEED,
    },
  },
  {
    of: ['connect'],
    heading: 'A live cluster',
    flagsOnly: true,
    rows: {
      live: { kind: 'boolean', help: "read kubectl's current context; the next two imply it" },
    },
  },
  {
    of: ['connect'],
    heading: 'A live cluster',
    rows: {
      context: { kind: 'text', value: 'name', help: 'this context' },
      kubeconfig: { kind: 'text', value: 'file', help: 'this file, and not KUBECONFIG or ~/.kube/config' },
      requestTimeout: { kind: 'count', range: [1, 3600], value: 'seconds', help: 'for each reply (default: 30)' },
      onProgress: { kind: 'function' },
    },
  },
  {
    of: ['connect'],
    heading: 'A live cluster',
    flagsOnly: true,
    rows: { allNamespaces: { kind: 'boolean', short: 'A', help: "every namespace, and not the context's" } },
  },
  {
    of: ['bench'],
    heading: 'The trials',
    rows: {
      vary: { kind: 'texts', value: 'path=a,b', help: 'compare these values of a KubeletConfiguration field' },
      mix: { kind: 'texts', value: 'name', help: 'built-in pods: {mixes}' },
      workloads: { kind: 'input', value: 'file', help: "instead, workloads with the kubelet's recorded answers" },
      baseline: { kind: 'input', value: 'file', help: 'compare with this earlier -o json output' },
      tolerance: { kind: 'percent', value: 'percent', help: 'how much slower still passes (default: {tolerance})' },
    },
  },
  {
    of: [...ONE_NODE, 'run', 'fit', 'describeMachine', 'verify', 'tune'],
    heading: 'Output',
    flagsOnly: true,
    rows: {
      output: { kind: 'text', short: 'o', value: 'format', default: 'text', help: 'format of the result' },
      ignore: { kind: 'texts', value: 'id', help: 'do not report this warning' },
      strict: { kind: 'boolean', help: 'exit with status 1 if there is any warning' },
    },
  },
  { of: ['verify'], heading: 'Output', rows: { all: { kind: 'boolean', help: 'also list the files that match' } } },
  { of: ['diff'], heading: 'Output', flagsOnly: true, rows: { all: { kind: 'boolean', help: 'list every change' } } },
  {
    of: ['render', 'simulate'],
    heading: 'Output',
    flagsOnly: true,
    rows: { out: { kind: 'text', value: 'folder', writes: true, help: 'also write the final tree as real files' } },
  },
  {
    of: ['fit'],
    heading: 'Output',
    flagsOnly: true,
    rows: {
      save: {
        kind: 'text',
        value: 'file',
        writes: true,
        help: 'where to save the shortest failing order (default: failing-order.yaml)',
      },
    },
  },
  {
    of: ['playground'],
    flagsOnly: true,
    rows: { out: { kind: 'text', value: 'file', default: 'playground.html', writes: true, help: 'the page to write' } },
  },
  {
    of: ['createCgroupFs'],
    rows: {
      cpus: { kind: 'text', required: true },
      mems: { kind: 'text', required: true },
      hugepageSizes: { kind: 'texts' },
      possibleCpus: { kind: 'text' },
      pageBytes: { kind: 'count' },
    },
  },
  {
    of: ['mergeTopologyHints'],
    rows: {
      policy: { kind: 'text', required: true },
      nodes: { kind: 'array', required: true },
      distances: { kind: 'array' },
      lists: { kind: 'array', required: true },
    },
  },
] as const satisfies readonly Section[];

type Sections = (typeof OPTIONS)[number];
export type Question = Sections['of'][number];

/** The values of all those of these sections that the question takes, as one object. */
type Taken<Q extends Question, S extends Section> = (
  S extends unknown
    ? Q extends S['of'][number]
      ? (values: Values<S['rows']>) => void
      : never
    : never
) extends (values: infer All) => void
  ? { [Name in keyof All]: All[Name] }
  : never;

/** What the library's function for a question takes. */
export type OptionsOf<Q extends Question> = Taken<Q, Exclude<Sections, { flagsOnly: true }>>;
/** Those and the command line's own. */
export type FlagsOf<Q extends Question> = Partial<Taken<Q, Sections>>;

export type NodeOptions = Values<typeof NODE>;
export type PodSelection = Values<typeof SELECTION>;
/** Figures are written as in a load file. */
export type LoadOptions = Values<typeof LOAD>;
/** What the second side of a diff has of its own. `set` and `featureGates` add to the first side's; the rest replace. */
export type Counterparts = Values<typeof COUNTERPARTS>;

export const sectionsOf = (...questions: readonly Question[]): Section[] =>
  OPTIONS.filter(({ of }: Section) => questions.some((question) => of.includes(question)));

export const shapeOf = (question: Question): AnyShape =>
  Object.assign({}, ...sectionsOf(question).map(({ rows, flagsOnly }) => (flagsOnly ? {} : rows)));

/** Returns the options if the question takes them. Otherwise throws an InputError in the name of `caller`. */
export const checkedFor = <Options extends object>(
  question: Question,
  options: Options,
  caller: string = question,
): Options => checked(caller, options, shapeOf(question));

/** `featureGates` is `--feature-gates`. */
export const flagOf = (name: string): string => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

/** `to.featureGates` arrives as `toFeatureGates`, and `to.manifests` as `to`. */
export const toFlagOf = (name: string): string => (name === 'manifests' ? 'to' : `to${capitalised(name)}`);
