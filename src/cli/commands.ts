/** The commands, in the order of the help. Their flags come from the option table. */
import type { Question } from '../input/options.js';

/** Each action states the type of its own flags. */
export type Action = (paths: string[], flags: never) => Promise<void> | void;

export interface Declaration {
  readonly name: string;
  readonly group: string;
  readonly summary: string;
  readonly description: string;
  /** The syntax of each, with its help. */
  readonly arguments?: Readonly<Record<string, string>>;
  readonly asks: readonly Question[];
  /** Beside `text`. */
  readonly formats?: readonly string[];
  readonly examples: readonly string[];
  /** When the answer is no. */
  readonly no?: string;
  /** Whether nothing is named for it to answer about; by default, whether there are no paths. */
  readonly lacksInput?: (paths: readonly string[], flags: Readonly<Record<string, unknown>>) => boolean;
  /** An argument that is no path stands for `--pod`. */
  readonly takesPodName?: true;
  /** Each action is a bundle of its own, and the page of `-o html` is in another. */
  readonly load: (html: boolean) => Promise<Action>;
}

const PATHS = 'files, folders, or - for standard input';
const MANIFESTS = { '[paths...]': `manifests: ${PATHS}` };

export const COMMANDS: readonly Declaration[] = [
  {
    name: 'render',
    group: 'One node',
    summary: 'What will this node do with my pods?',
    description:
      'Gives a verdict for each pod and the exact cgroup tree. With no manifests, says whether the kubelet starts.',
    arguments: MANIFESTS,
    asks: ['render', 'connect'],
    formats: ['flat', 'json', 'html'],
    examples: [
      'cgplan render app.yaml --kubelet static --kubelet memory-qos',
      'helm template ./chart | cgplan render - --each',
      'cgplan render app.yaml --machine lscpu.txt --kubelet config.yaml -o flat',
    ],
    no: 'a pod or a resize is refused',
    load: async (html) => (await (html ? import('./actions/report.js') : import('./actions/render.js'))).renderAction,
  },
  {
    name: 'explain',
    group: 'One node',
    summary: 'What happened to this pod, or would, and what fixes it?',
    description:
      "Of a live pod, as JSON or from kubectl describe: its status, its cause, and fixes that were tried. Without --pod, lists those in trouble. Of a manifest or a scenario: why a pod is placed, rejected or not resized, and the rule behind each value; without --pod, the node's own.",
    arguments: MANIFESTS,
    asks: ['explain', 'connect'],
    takesPodName: true,
    formats: ['json'],
    examples: [
      'kubectl cgplan explain web',
      'kubectl describe pod web | cgplan explain -',
      'kubectl get nodes,pods -A -o json | cgplan explain -',
      'cgplan explain app.yaml --pod web --file cpu.max',
      'cgplan explain pods.yaml --pod trainer --machine lscpu.txt --kubelet flags.txt --device nvidia.com/gpu=2@0,2@1',
      'cgplan explain --kubelet config.yaml',
    ],
    no: 'the pod is in trouble or does not run (without --pod: any pod), or the kubelet does not start',
    load: async () => (await import('./actions/explain.js')).explainAction,
  },
  {
    name: 'diff',
    group: 'One node',
    summary: 'What changes with another version, setting or manifest?',
    description:
      'Compares two renderings: verdicts first, then whether to drain, then values by cause. The second is like the first, except for what the --to flags say.',
    arguments: MANIFESTS,
    asks: ['diff', 'connect'],
    formats: ['json', 'markdown', 'html'],
    examples: [
      'cgplan diff app.yaml --kubelet config.yaml --kubernetes 1.31 --to-kubernetes 1.37',
      'cgplan diff app.yaml --runtime runc@1.2 --to-runtime runc@1.4',
      'cgplan diff app.yaml --kubelet config.yaml --to-feature-gates MemoryQoS=true',
      'cgplan diff old/ --to new/ -o markdown',
    ],
    no: 'a verdict or a value differs',
    load: async (html) => (await (html ? import('./actions/report.js') : import('./actions/diff.js'))).diffAction,
  },
  {
    name: 'check',
    group: 'One node',
    summary: 'Do my manifests still give what I recorded and asserted?',
    description:
      'Renders each fixture, a folder with a cgplan.yaml, and holds it against its golden and assertions.\nThe options for the node and the pods go with --init only; after that, cgplan.yaml holds them.',
    arguments: {
      '[folders...]':
        'fixtures, or folders with fixtures below (default: .); with --init, the new fixture and then its manifests',
    },
    asks: ['check', 'initFixture'],
    formats: ['json', 'junit', 'sarif', 'github'],
    examples: [
      'cgplan check --init tests/cgplan/web deploy/web.yaml --kubelet static',
      'cgplan check tests/cgplan',
      'cgplan check tests/cgplan --update',
      'cgplan check -o junit > cgplan.xml',
    ],
    no: 'a golden differs or is missing, or an assertion fails',
    lacksInput: (paths, { init }) => init === true && paths.length < 2,
    load: async () => (await import('./actions/check.js')).checkAction,
  },
  {
    name: 'run',
    group: 'Over time',
    summary: 'What happens as pods resize and the kubelet restarts?',
    description: 'Plays a timeline of one node, and tells what each step changes.',
    arguments: { '<scenarios...>': `scenario ${PATHS}` },
    asks: ['run'],
    formats: ['json', 'jsonl', 'html'],
    examples: ['cgplan run resize.yaml', 'cgplan run scenarios.jsonl -o jsonl'],
    no: 'a step is refused, waits or fails, or a restart kills a pod',
    load: async (html) => (await (html ? import('./actions/report.js') : import('./actions/run.js'))).runAction,
  },
  {
    name: 'simulate',
    group: 'Over time',
    summary: 'Under this load, who is throttled, killed or evicted?',
    description: 'Runs a model of the kernel and the kubelet on the cgroup tree that render gives.',
    arguments: MANIFESTS,
    asks: ['simulate', 'simulateCgroups', 'fetchUsage'],
    formats: ['json', 'html'],
    examples: [
      'cgplan simulate app.yaml --threads 4 --cpu-per-request 20ms --rate 10/s --arrivals random',
      'cgplan simulate app.yaml --memory 200Mi --leak 1Mi/s --kubelet memory-qos',
      'cgplan simulate app.yaml --load load.yaml --container web/app --sweep cpu --target p99=50ms',
    ],
    no: 'a pod is refused or anything is killed or evicted; with --target or --sweep, if the targets are not met',
    lacksInput: (paths, { cgroups }) => paths.length === 0 && !cgroups,
    load: async (html) =>
      (await (html ? import('./actions/report.js') : import('./actions/simulate.js'))).simulateAction,
  },
  {
    name: 'tune',
    group: 'Over time',
    summary: 'What should these requests, limits and kubelet policies be?',
    description:
      'Sizes each container from its measured usage, or finds the kubelet settings that serve the pods best. ' +
      'It tries its advice on the node before it gives it, and applies nothing.',
    arguments: { '<paths...>': `manifests or live pods: ${PATHS}` },
    asks: ['tune', 'fetchUsage', 'connect'],
    formats: ['json', 'patch', 'html'],
    examples: [
      'cgplan tune app.yaml --usage http://localhost:9090',
      'cgplan tune app.yaml --usage cpu.json --usage memory.json -o patch',
      'kubectl get deploy,pods -o json | cgplan tune - --usage https://mimir/prometheus --usage-token token.txt',
      'cgplan tune pods.yaml --policies --machine lscpu.txt --kubelet config.yaml',
    ],
    no: 'there is too little history, the sizes that usage asks for are refused, or the best policy is undecided',
    load: async (html) => (await (html ? import('./actions/report.js') : import('./actions/tune.js'))).tuneAction,
  },
  {
    name: 'fit',
    group: 'A cluster',
    summary: 'Why is it Pending, and how many more fit?',
    description:
      "Places pods as the default scheduler does, and hands each to its node's kubelet where that is known. " +
      'The node options describe the Node objects in the input or, with --nodes, new nodes.',
    arguments: { '<paths...>': `Nodes, NodePools, bound pods and new workloads: ${PATHS}` },
    asks: ['fit', 'connect'],
    formats: ['json'],
    examples: [
      'cgplan fit ./chart -f prod.yaml --machine m6i.xlarge --kubelet eks --add-nodes',
      'cgplan fit app.yaml --live',
      'kubectl get nodes,pods -A -o json | cgplan fit - app.yaml',
      'cgplan fit app.yaml --nodes 3 --machine vm-2s-16 --headroom web --add-nodes',
      'cgplan fit app.yaml --kubelet static --orders 200',
    ],
    no: 'a pod is not placed or must evict another, or an arrival order fails',
    load: async () => (await import('./actions/fit.js')).fitAction,
  },
  {
    name: 'machine',
    group: 'Real nodes',
    summary: 'What hardware is this?',
    description:
      'Draws a machine, or converts it to cAdvisor MachineInfo. With no source, lists the presets; with a pattern or --kubelet, instance types.',
    arguments: {
      '[sources...]':
        'presets, instance types, specs, local, a copy of /sys, or files (- for standard input): lscpu, numactl -H, hwloc XML, MachineInfo, a Node',
    },
    asks: ['describeMachine', 'instanceTypes'],
    formats: ['json'],
    examples: [
      'cgplan machine epyc-2s-nps4-256',
      "cgplan machine 'm6i.*' --kubelet eks",
      "ssh worker-1 'lscpu -e; numactl -H' | cgplan machine -",
      'cgplan machine lscpu.txt node.yaml hugepages-1Gi=16 -o json > worker-1.json',
      'cgplan machine sockets=2,numa=2,cores=24,threads=2,memory=192Gi',
    ],
    lacksInput: (paths, { machine, state }) => paths.length === 0 && !machine && !state,
    load: async () => (await import('./actions/machine.js')).machineAction,
  },
  {
    name: 'capture',
    group: 'Real nodes',
    summary: 'How do I take a copy of a real node?',
    description:
      'Prints a read-only POSIX shell script. Run as root on a node, it writes an archive of the topology, kubelet ' +
      'settings, versions, checkpoints and kubepods tree, for `cgplan verify` and --state. It packs no secrets. ' +
      'With --live, prints a snapshot of a cluster instead, with only the fields that cgplan reads, for any command.',
    asks: ['captureCluster', 'connect'],
    examples: [
      'cgplan capture | ssh worker-1 sudo sh -s > worker-1.tar.gz',
      'kubectl debug node/worker-1 --profile=sysadmin --image=busybox -- sleep 600   # without SSH; prints POD',
      'kubectl wait --for=condition=Ready pod/POD',
      'cgplan capture | kubectl exec -i POD -- sh -s /host > worker-1.tar.gz',
      'cgplan capture --live --pod web > snapshot.yaml',
    ],
    load: async () => (await import('./actions/capture.js')).captureAction,
  },
  {
    name: 'verify',
    group: 'Real nodes',
    summary: 'Does a real node match the prediction?',
    description:
      "Compares a captured node's cgroups with the prediction, file by file, and tells drift from what history " +
      'explains. The options below override what the capture says.',
    arguments: {
      '<capture>': 'the archive that the script from `cgplan capture` wrote, or its unpacked folder',
      '[pods...]': `the node's pods: ${PATHS}`,
    },
    asks: ['verify'],
    formats: ['json'],
    examples: [
      'kubectl get pods -A -o json --field-selector spec.nodeName=worker-1 > pods.json',
      'cgplan verify worker-1.tar.gz pods.json',
    ],
    no: 'the node has drifted from the prediction',
    lacksInput: (paths) => paths.length < 2,
    load: async () => (await import('./actions/verify.js')).verifyAction,
  },
  {
    name: 'serve',
    group: 'Tools and policies',
    summary: 'What would this kubelet tell my exporter or scheduler?',
    description:
      'Plays manifests or one scenario, then serves the PodResources API and /metrics until it gets a signal.',
    arguments: { '[paths...]': `manifests or a scenario: ${PATHS}` },
    asks: ['serve', 'endpoints'],
    formats: ['json'],
    examples: [
      'cgplan serve app.yaml --kubelet pod-scope --socket kubelet.sock --metrics-port 10255',
      'grpcurl -plaintext unix://$PWD/kubelet.sock v1.PodResourcesLister/List',
    ],
    load: async () => (await import('./actions/serve.js')).serveAction,
  },
  {
    name: 'bench',
    group: 'Tools and policies',
    summary: 'How fast and how well do these policies place pods?',
    description:
      'Times hint merges, CPU selections and whole admissions, and counts the pods admitted and aligned and the CPUs stranded. The default --kubelet is static.',
    arguments: { '[paths...]': `manifests: ${PATHS} (default: the built-in mixes)` },
    asks: ['bench'],
    formats: ['json'],
    examples: [
      'cgplan bench --machine epyc-2s-nps4-256 --mix wide --vary topologyManagerPolicy=none,single-numa-node',
      'cgplan bench app.yaml --replicas 20 --machine lscpu.txt --kubelet config.yaml',
      'cgplan bench --mix small -o json > before.json && cgplan bench --mix small --baseline before.json',
    ],
    no: 'anything is worse than in --baseline',
    lacksInput: (paths, { mix, workloads }) => paths.length === 0 && !mix && !workloads,
    load: async () => (await import('./actions/bench.js')).benchAction,
  },
  {
    name: 'playground',
    group: 'Tools and policies',
    summary: 'Can I try this in a browser, and send someone the link?',
    description: 'Writes one page on which cgplan runs as you type. It needs no server, and makes no request.',
    asks: ['playground'],
    examples: ['cgplan playground', 'cgplan playground --out site/index.html'],
    load: async () => (await import('./actions/playground.js')).playgroundAction,
  },
  {
    name: 'completion',
    group: 'Tools and policies',
    summary: 'Can my shell complete these commands and flags?',
    description: 'Prints a script for your shell to read when it starts.',
    arguments: { '<shell>': 'bash, zsh or fish' },
    asks: [],
    examples: ['eval "$(cgplan completion bash)"', 'cgplan completion fish | source'],
    load: async () => (await import('./actions/completion.js')).completionAction(COMMANDS),
  },
];
