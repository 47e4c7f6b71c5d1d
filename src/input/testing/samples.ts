/** A small file for each reader, with a question whose answer depends on what was read. */

import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import * as claims from '../../claims/testing/objects.js';
import * as cgplan from '../../index.js';
import { ENGINE } from '../../playground/engine/engine.js';
import { check } from '../../questions/check/check.js';
import { SECRET, FILES as SETTINGS } from '../kubelet/testing/formats.js';
import { machineInfoOf } from '../machine/machine-info.js';
import { read as readMachine } from '../machine/testing/machines.js';
import { ALL_TEXTS } from '../machine/testing/outputs.js';
import { readBaseline } from '../own/bench/baseline.js';
import { membersOfArchive } from '../state/archive.js';
import { loadText } from '../text/load.js';
import { filesOf } from '../text/testing/files.js';
import { dumpYaml } from '../text/yaml.js';

export { SECRET };

export interface Sample {
  readonly path: string;
  readonly text: string;
  /** All that is printed, with this content at `path`. */
  ask(content: string | Uint8Array): string;
}

const stored = (path) => readFileSync(path, 'utf8');
const live = (name) => stored(`fixtures/live/${name}`);
const json = (value) => `${JSON.stringify(value, null, 1)}\n`;
const linesWith = (pattern, text) => text.replace(/.*\n/g, (line) => (pattern.test(line) ? line : ''));

const printed = (format, result) =>
  format(result) + cgplan.formatDiagnostics(result.warnings ?? []) + format(result, { format: 'json' });

const asking = (question, format) => (options) => (files) => printed(format, question(options, files));
const render = asking(cgplan.render, cgplan.formatRendering);
const explain = asking(cgplan.explain, cgplan.formatExplanation);
const fit = asking(cgplan.fit, cgplan.formatFit);
const tune = asking(cgplan.tune, cgplan.formatTuning);
const machine = asking(cgplan.describeMachine, cgplan.formatMachine);
const verify = asking(cgplan.verify, cgplan.formatVerification);
const simulate = asking(cgplan.simulate, cgplan.formatSimulation);
const simulateCgroups = asking(cgplan.simulateCgroups, cgplan.formatCgroupSimulation);

const run = (path) => (files) =>
  [...cgplan.run({ scenarios: [path] }, files)]
    .flatMap((timeline) => {
      if (timeline instanceof cgplan.InputError) throw timeline;
      return [...cgplan.formatTimeline(timeline)];
    })
    .join('');

function checked(files) {
  const result = check({ folders: ['fixture'] }, files, () => {});
  const problems = result.fixtures.flatMap((fixture) => fixture.problems ?? []);
  if (problems.length > 0) throw new cgplan.InputError(problems);
  return printed(cgplan.formatCheck, result) + cgplan.formatCheck(result, { format: 'sarif' });
}

const CAPTURE = Object.fromEntries(
  [...membersOfArchive('', readFileSync('fixtures/captures/crun-beside-runc.tar.gz'))].map(([name, { text }]) => [
    `capture/${name}`,
    text,
  ]),
);
const livePod = (name) => JSON.parse(live('pods.json')).items.find(({ metadata }) => metadata.name === name);

const FIXTURE = `version: 1
manifests: [../web.yaml]
node: {kubernetes: "1.36", runtime: containerd/runc@1.4, machine: vm-4, set: [cgroupDriver=systemd]}
nodes:
  general: {labels: {pool: a}, taints: [{key: a, effect: PreferNoSchedule}], devices: {example.com/gpu: 2@0}}
select: {replicas: 1}
golden: {pods: [web]}
assert:
  - {pod: "*", fitsSomeNode: true, notThrottledBelow: 250m}
  - {selector: {matchExpressions: [{key: a, operator: DoesNotExist}]}, qosClass: Burstable, files: {memory.max: 1Gi}}
  - {nodes: general*, headroom: {cpu: 1, memory: 10%}}
`;

/** What the samples name, or are asked about with. */
const BESIDE = {
  ...CAPTURE,
  'captured.json': stored('fixtures/captures/crun-beside-runc.pods.json'),
  'shop.yaml': stored('examples/shop.yaml'),
  'web.yaml': stored('fixtures/manifests/web.yaml'),
  'app.yaml': stored('examples/usage/app.yaml'),
  'forwarder.yaml': stored('examples/dpdk/forwarder.yaml'),
  'busy.json': json(livePod('busy')),
  'waiting.json': json({ ...livePod('waiting'), status: { phase: 'Pending' } }),
  'leaky.json': json(livePod('leaky')),
  'node.json': live('node.json'),
  'fixture/cgplan.yaml': FIXTURE,
  'fixture/cgplan.general.golden': 'pod:default/web outcome = admitted\npod:default/web cpu.max = 100000 100000\n',
};

const sample = (path, text, ask): Sample => ({
  path,
  text,
  ask: (content) => ask(path)(filesOf({ ...BESIDE, [path]: content })),
});

const SMALL = { machine: ['vm-4'] };
const fitted = (path) => fit({ manifests: [path] });
const rendered = (path) => render({ manifests: [path], ...SMALL, replicas: 1 });
const explained = (path) => explain({ manifests: [path] });
const besideBusy = (path) => explain({ manifests: ['busy.json', 'node.json', path], pod: 'busy' });
const besideWaiting = (path) => explain({ manifests: ['waiting.json', path] });
const asMachine = (path) => machine({ machine: [path] });
const asSettings = (path) => render({ kubelet: [path], ...SMALL });
const asUsage = (manifest) => (path) => tune({ manifests: [manifest], usage: [path] });
const ofCapture = () => verify({ capture: 'capture', manifests: ['captured.json'] });

const CLAIMS = [
  { apiVersion: 'v1', kind: 'Node', metadata: { name: 'n1', labels: { 'kubernetes.io/hostname': 'n1' } } },
  claims.deviceClass(claims.selecting(`device.driver == "${claims.DRIVER}"`)),
  claims.slice(
    'n1',
    claims.gpus(2, () => ({
      capacity: {
        memory: { value: '40Gi', requestPolicy: { default: '1Gi', validRange: { min: '1Gi', step: '1Gi' } } },
      },
      allowMultipleAllocations: true,
    })),
  ),
  claims.template(
    [claims.request({ count: 2, ...claims.selecting(`device.attributes["${claims.DRIVER}"].index >= 0`) })],
    [{ matchAttribute: `${claims.DRIVER}/root` }],
  ),
  claims.storageClass(),
  claims.pvc('data'),
  claims.localVolume('disk', 'n1'),
  {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'train' },
    spec: { containers: [{ name: 'a', image: 'a' }], ...claims.claiming(), ...claims.mounting('data') },
  },
].map((object) => ({
  ...object,
  ...(object.kind === 'Node' && { status: { allocatable: { cpu: 4, memory: '8Gi', pods: 9 } } }),
}));

const SELECTOR = `device.attributes["${claims.DRIVER}"].model.matches("^a1") && [1, 2].all(i, i > 0) &&
device.capacity["${claims.DRIVER}"].memory.compareTo(quantity("1Gi")) >= 0 && semver("1.2.3").major() == 1`;

const selected = (expression) =>
  fitted('f')(filesOf({ f: dumpYaml(CLAIMS.with(1, claims.deviceClass(claims.selecting(expression)))) }));

const LINKED = {
  question: 'run',
  manifests: BESIDE['web.yaml'],
  machine: 'vm-4',
  devices: 'example.com/gpu=2@0',
  set: ['maxPods=9'],
  steps: [{ verb: 'resize', pod: 'web', container: 'app', requests: {}, limits: { cpu: '2' } }],
};

/** The page that a link shows, and the state that the page would share. A link's faults have no file. */
function opened(bytes) {
  const state = ENGINE.stateOf(`v1.${gzipSync(bytes).toString('base64url')}`);
  if (typeof state === 'string') return state;
  const { page, diagnostics } = ENGINE.answer(state);
  return json([page, diagnostics, ENGINE.stateOf(ENGINE.linkOf(state) ?? '')]);
}

const TOPOLOGY = {
  kind: 'NodeResourceTopology',
  metadata: { name: 'localhost' },
  topologyPolicies: ['SingleNUMANodePodLevel'],
  zones: [0, 1].map((id) => ({
    name: `node-${id}`,
    type: 'Node',
    costs: [0, 1].map((to) => ({ name: `node-${to}`, value: to === id ? 10 : 32 })),
    resources: [
      { name: 'memory', capacity: '16Gi', allocatable: '14Gi' },
      { name: 'cpu', capacity: '8', allocatable: '6' },
      { name: 'example.com/vf', capacity: '2', allocatable: '2' },
    ],
  })),
};

const NVIDIA = `\tGPU0\tGPU1\tNIC0\tCPU Affinity\tNUMA Affinity
GPU0\t X \tSYS\tSYS\t0-3,8-11\t0
GPU1\tSYS\t X \tPXB\t4-7,12-15\t1
NIC0\tSYS\tPXB\t X \t\t
`;

const FLAGS = `KUBELET_ARGS="--max-pods=30 --cpu-manager-policy=static --reserved-cpus=0 --token=${SECRET} \\
  --eviction-hard=memory.available<200Mi,nodefs.available<10% --feature-gates=MemoryQoS=true"
`;

const KUBELET_CONFIG = `apiVersion: machineconfiguration.openshift.io/v1
kind: KubeletConfig
metadata: {name: big}
spec:
  autoSizingReserved: false
  kubeletConfig: {maxPods: 300, systemReserved: {cpu: 1, memory: 2Gi}}
`;

const KARPENTER = `apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: default}
spec:
  limits: {cpu: 100}
  template:
    metadata: {labels: {team: shop}}
    spec:
      nodeClassRef: {kind: EC2NodeClass, name: default}
      taints: [{key: a, effect: PreferNoSchedule}]
      requirements:
        - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m6i]}
        - {key: karpenter.k8s.aws/instance-cpu, operator: Lte, values: ["4"]}
---
kind: EC2NodeClass
metadata: {name: default}
spec: {amiFamily: AL2023, kubelet: {maxPods: 20}}
`;

const CGROUPS = `machine: {cpus: 4, memory: 1Gi}
cgroups:
  /pod: {cpu.max: "100000 100000", memory.max: 256M}
  /pod/app: {cpu.max: "30000"}
workloads:
  /pod/app: {threads: 2, cpu: {workMs: 20, everyMs: 430}, memory: {anon: 100Mi, startAt: 1}}
seconds: 2
`;

const LOAD = `version: 1
duration: 3s
system: {memory: 1Gi}
containers:
  web/app:
    threads: 2
    cpu: {perRequest: 20ms, rate: 5/s, arrivals: random}
    memory: {start: 30Mi, growth: 20Mi/m}
`;

const OWNER = { namespace: 'shop', pod: 'search-0', container: 'query' };
const REPLY = {
  status: 'success',
  data: {
    resultType: 'matrix',
    result: ['container_cpu_usage_seconds_total', 'container_memory_working_set_bytes'].map((__name__, isMemory) => ({
      metric: { __name__, ...OWNER },
      values: [0, 1, 2, 3].map((step) => [1767571200 + 300 * step, `${isMemory ? 5e8 + step : 60.5 * step}`]),
    })),
  },
};
const POD_METRICS = {
  kind: 'PodMetrics',
  metadata: { name: 'search-0', namespace: 'shop' },
  timestamp: '2026-01-05T00:00:00Z',
  containers: [{ name: 'query', usage: { cpu: '250000000n', memory: '512000Ki' } }],
};
const TOP = `POD        NAME      CPU(cores)   MEMORY(bytes)
search-0   query     1250m        1459Mi
search-0   indexer   20m          90Mi
`;

const BASELINE = { version: 1, calibrationNs: 1900.5, workloads: [{ name: 'merge', nsPerOp: 1500 }] };

const UID = JSON.parse(BESIDE['captured.json']).items[0].metadata.uid;
const DEVICES = {
  Data: {
    PodDeviceEntries: [{ PodUID: UID, ContainerName: 'a', ResourceName: 'example.com/gpu', DeviceIDs: { 0: ['g0'] } }],
    RegisteredDevices: { 'example.com/gpu': ['g0', 'g1'] },
  },
  Checksum: 1,
};
const POD_RESOURCES = {
  podResources: [
    {
      name: 'last',
      namespace: 'default',
      containers: [
        {
          name: 'a',
          devices: [{ resourceName: 'example.com/gpu', deviceIds: ['g0'], topology: { nodes: [{ ID: '1' }] } }],
        },
      ],
    },
  ],
};

const summary = JSON.parse(live('stats-summary.json'));
const summaryOf = (name) => json({ ...summary, pods: summary.pods.filter(({ podRef }) => podRef.name === name) });
const events = JSON.parse(live('events.json')).items.filter(({ involvedObject }) => involvedObject.name === 'waiting');
const unpacked = (name) => `${gunzipSync(readFileSync(`fixtures/live/${name}.txt.gz`))}`;
const CADVISOR = linesWith(/^container_(cpu_cfs|cpu_usage|memory_work|spec).*pod="busy"/, unpacked('cadvisor-1'));
const firstRows = (path) => `${stored(path).split('\n', 12).join('\n')}\n`;
const withSecret = (text) => text.replace(/Environment: +<none>/, `Environment:\n      PASSWORD:  ${SECRET}`);
const MACHINE_TYPES = { hwloc1: 'xml', hwloc2: 'xml', lscpuJson: 'json', lscpuEJson: 'json', node: 'yaml' };
const typeOf = (text) =>
  /^[[{]["\n]/.test(text) ? 'json' : text[0] === '[' ? 'toml' : /^(MIME|#!|kubelet )/.test(text) ? 'txt' : 'yaml';

export const SAMPLES: readonly Sample[] = [
  sample('objects.yaml', stored('src/input/testing/objects.yaml'), fitted),
  sample('pod-level.yaml', stored('fixtures/manifests/pod-scope-mixed.yaml'), rendered),
  sample('claims.yaml', dumpYaml(CLAIMS), fitted),
  sample('list.yaml', stored('examples/gpu/cluster.yaml'), explained),
  sample('live-pod.json', BESIDE['leaky.json'], explained),
  sample('here-document.txt', `cat <<EOF | kubectl apply -f -\n${BESIDE['web.yaml']}EOF\n`, rendered),
  sample('pool.yaml', stored('fixtures/clusters/numa.yaml'), fitted),
  ...readdirSync('src/input/operators/examples').map((name) =>
    sample(name, stored(`src/input/operators/examples/${name}`), rendered),
  ),

  sample('describe-pod.txt', withSecret(live('describe-pod-db.txt')), explained),
  sample('describe-pending.txt', withSecret(live('describe-pod-waiting.txt')), explained),
  sample('describe-node.txt', live('describe-node.txt'), (path) => fit({ manifests: [path, 'web.yaml'] })),
  sample('events.txt', linesWith(/LAST SEEN|Warning/, live('events.txt')), besideWaiting),
  sample('events.json', json({ kind: 'List', items: events }), besideWaiting),
  sample('configz-reply.json', live('configz.json'), besideBusy),
  sample('cadvisor-reply.txt', CADVISOR, besideBusy),
  sample('metrics-reply.txt', linesWith(/allocation_per_numa/, unpacked('metrics')), (path) =>
    render({ manifests: ['node.json', path] }),
  ),
  sample('summary-reply.json', summaryOf('leaky'), (path) => explain({ manifests: ['leaky.json', path] })),
  sample('version.json', live('version.json'), (path) => render({ manifests: [path, 'web.yaml'], ...SMALL })),

  ...Object.entries(ALL_TEXTS).map(([name, text]) =>
    sample(`${name}.${MACHINE_TYPES[name] ?? 'txt'}`, text, asMachine),
  ),
  sample('machine-info.json', json(machineInfoOf(readMachine(ALL_TEXTS.hwloc2))), asMachine),
  sample('topology.yaml', dumpYaml([TOPOLOGY]), (path) => render({ machine: [path] })),
  sample('nvidia-smi.txt', NVIDIA, asMachine),
  sample('meminfo.txt', 'MemTotal:  8192000 kB\nHugePages_Total:  16\nHugepagesize:  2048 kB\n', (path) =>
    machine({ machine: ['cpus=4', path] }),
  ),
  sample('spec.txt', 'sockets=2,cores=4,threads=2\nmemory=16Gi,hugepages-2Mi=1Gi@0\n', asMachine),

  sample('configuration.yaml', stored('examples/kubelet.yaml'), asSettings),
  sample('configz.json', live('configz.json'), (path) => render({ kubelet: [path], machine: ['node.json'] })),
  sample('flags.txt', FLAGS, asSettings),
  sample('kubelet-config.yaml', KUBELET_CONFIG, asSettings),
  sample('karpenter.yaml', KARPENTER, (path) => fit({ kubelet: [path], manifests: ['web.yaml'], addNodes: true })),
  sample('profile.yaml', stored('examples/dpdk/profile.yaml'), (path) =>
    render({ kubelet: [path], machine: ['xeon-2s-64'], manifests: ['forwarder.yaml'] }),
  ),
  ...SETTINGS.map(([name, text, options]) =>
    sample(`${name.replace(/\W+/g, '-')}.${typeOf(text)}`, `${text}\n`, (path) =>
      render({ kubelet: [path], ...options }),
    ),
  ),

  ...Object.entries(CAPTURE).map(([path, text]) => sample(path, text, ofCapture)),
  ...Object.entries({ 'devices.json': DEVICES, 'pod-resources.json': POD_RESOURCES }).map(([path, value]) =>
    sample(path, json(value), () => render({ state: ['capture', 'captured.json', path] })),
  ),

  sample('cpu.csv', firstRows('examples/usage/cpu.csv'), asUsage('app.yaml')),
  sample('memory.csv', firstRows('examples/usage/memory.csv'), asUsage('app.yaml')),
  sample('prometheus.json', `${JSON.stringify(REPLY)}\n`, asUsage('app.yaml')),
  sample('pod-metrics.json', json(POD_METRICS), asUsage('app.yaml')),
  sample('top.txt', TOP, asUsage('app.yaml')),
  sample('cadvisor.txt', CADVISOR, asUsage('busy.json')),
  sample('summary.json', summaryOf('busy'), asUsage('busy.json')),

  sample('scenario.yaml', stored('examples/resize.yaml'), run),
  sample('fixture/cgplan.yaml', FIXTURE, () => checked),
  sample('fixture/cgplan.general.golden', BESIDE['fixture/cgplan.general.golden'], () => checked),
  sample('load.yaml', LOAD, (load) => simulate({ manifests: ['web.yaml'], load, ...SMALL })),
  sample('cgroups.yaml', CGROUPS, (cgroups) => simulateCgroups({ cgroups })),
  sample('selector.txt', SELECTOR, (path) => (files) => selected(loadText(path, files).text)),
  sample('link.json', json(LINKED), (path) => (files) => opened(files.read(path, Infinity))),
  sample('baseline.json', json(BASELINE), (path) => (files) => json(readBaseline(path, files, []))),
];
