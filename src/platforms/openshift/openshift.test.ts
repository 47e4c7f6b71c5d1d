import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { explain, fit as fitOn, formatExplanation, render } from '../../index.js';
import { prunedKubelet } from '../../input/prune/kubelet.js';
import { prunedManifests } from '../../input/prune/manifests.js';
import { CpuSet } from '../../model/cpuset.js';
import { app, manifestOf, played, podWith, rendered, SMALL_MACHINE } from '../../questions/testing/ask.js';

const CNF = { 'node-role.kubernetes.io/worker-cnf': '' };
const CORES = 'management.workload.openshift.io/cores';

const profile = (spec = {}, metadata = {}) => ({
  apiVersion: 'performance.openshift.io/v2',
  kind: 'PerformanceProfile',
  metadata: { name: 'ran', ...metadata },
  spec: { cpu: { reserved: '0,8', isolated: '1-7,9-15' }, nodeSelector: CNF, ...spec },
});
const withSnippet = (settings, spec = {}) =>
  profile(spec, { annotations: { 'kubeletconfig.experimental': JSON.stringify(settings) } });
const config = (kubeletConfig, more = {}) => ({
  apiVersion: 'machineconfiguration.openshift.io/v1',
  kind: 'KubeletConfig',
  spec: { kubeletConfig, ...more },
});
const node = (name, labels = {}, allocatable = {}, more = {}) => ({
  apiVersion: 'v1',
  kind: 'Node',
  metadata: { name, labels: { 'node.openshift.io/os_id': 'rhcos', ...labels } },
  status: {
    capacity: { cpu: '16', memory: '64Gi', pods: '250', ...more },
    allocatable: { cpu: '15500m', memory: '64412Mi', pods: '250', ...allocatable, ...more },
  },
});
const under = (object, options = {}, objects = []) =>
  rendered(objects, { kubelet: [manifestOf([object])], ...options });
const settings = (object, options = {}) => under(object, options).node.kubelet;
const filesOf = ({ cgroups }, owner) => cgroups[owner].files;
const ids = ({ warnings }) => warnings.map(({ id }) => id);

const HOOKS = { 'cpu-load-balancing.crio.io': 'disable', 'cpu-quota.crio.io': 'disable' };
const pinned = (name, cpu = 2, spec = {}, annotations = HOOKS) =>
  podWith(
    name,
    { runtimeClassName: 'performance-ran', containers: [app({ limits: { cpu, memory: '1Gi' } })], ...spec },
    { annotations },
  );

describe('a worker', () => {
  test.each([
    [38, 15, '1.34', '500m', '1Gi'],
    [64, 31, '1.34', '820m', '2Gi'],
    [96, 62, '1.34', '1200m', '4Gi'],
    [8, 125, '1.34', '500m', '8Gi'],
    [8, 187, '1.34', '500m', '9Gi'],
    [8, 503, '1.34', '500m', '15Gi'],
    [96, 503, '1.33', '500m', '1Gi'],
  ])('of %i CPUs and %iGi under %s reserves %s and %s', (cpus, size, kubernetes, cpu, memory) => {
    const { node } = render({ kubelet: ['openshift'], machine: [`cpus=${cpus},memory=${size}Gi`], kubernetes });
    expect(node.kubelet.systemReserved).toEqual({ cpu, memory, 'ephemeral-storage': '1Gi' });
  });

  test('sizes itself by the older bands up to 4.20', () => {
    const options = { machine: ['cpus=8,memory=128Gi'], kubernetes: '1.33' };
    expect(settings(config({}, { autoSizingReserved: true }), options).systemReserved.memory).toBe('9Gi');
  });

  test('takes the fixed values beside a stated reservation, and before 4.23 no other key', () => {
    const stated = config({ systemReserved: { cpu: '2', pid: '100' } });
    const at = (kubernetes) => settings(stated, { machine: ['cpus=64,memory=256Gi'], kubernetes }).systemReserved;
    expect(at('1.35')).toEqual({ cpu: '2', memory: '1Gi', 'ephemeral-storage': '1Gi' });
    expect(at('1.36').pid).toBe('100');
  });

  test('takes a KubeletConfig that was pasted without its kind', () => {
    expect(settings({ spec: { kubeletConfig: { maxPods: 300 } } })).toMatchObject({ maxPods: 300, podPidsLimit: 4096 });
  });

  test('weighs system.slice from 4.22, unless CPUs are listed', () => {
    const cgroupOf = (fields, kubernetes) => settings(config(fields), { kubernetes }).systemReservedCgroup;
    expect([cgroupOf({}, '1.34'), cgroupOf({}, '1.35')]).toEqual(['', '/system.slice']);
    expect(cgroupOf({ reservedSystemCPUs: '0', systemReservedCgroup: '/system.slice' }, '1.35')).toBe('');
  });

  test.each([
    [config({ failSwapOn: false }), /failSwapOn is not allowed to be set, but contains: false/],
    [config({ featureGates: { MemoryQoS: true } }), /featureGates is not allowed/],
    [config({ systemReserved: { cpu: '1' } }, { autoSizingReserved: true }), /cannot be set together/],
  ])('refuses what the operator does: %#', (object, message) => {
    expect(() => under(object)).toThrow(message);
  });

  test.each([
    ['the fixed sizing', {}],
    ['auto sizing', { memory: '61340Mi' }],
    ['neither', { cpu: '12', memory: '60000Mi', pods: '500' }],
  ])('is known by its Node, whose allocatable comes of %s', (_, allocatable) => {
    const object = node('a', {}, allocatable);
    const result = render({ manifests: [manifestOf([object])] });
    expect(result.allocatable).toMatchObject(object.status.allocatable);
    expect([result.node.kubelet.podPidsLimit, ids(result)]).toEqual([4096, []]);
  });

  test('has conmon in the pod and no inner cgroup, and runc before 4.18', () => {
    const plain = pinned('a', 2, { runtimeClassName: undefined }, {});
    const { cgroups } = rendered([plain], { kubelet: ['openshift'] });
    expect(cgroups['container:default/a/app'].path).toMatch(/\.slice\/crio-\w+\.scope$/);
    expect(cgroups['conmon:container:default/a/app'].path).toMatch(/-pod\w+\.slice\/crio-conmon-\w+\.scope$/);
    expect(rendered([], { kubelet: ['openshift'], kubernetes: '1.30' }).node.runtime).toMatch(/^cri-o\/runc/);
  });
});

describe('a profile', () => {
  const aligned = { numa: { topologyPolicy: 'single-numa-node' } };
  const pages = (...list) => ({ hugepages: { defaultHugepagesSize: '1G', pages: list } });

  test('overwrites some of its snippet, and yields to the rest', () => {
    const snippet = {
      cpuManagerPolicy: 'none',
      maxPods: 300,
      kubeReserved: { memory: '768Mi' },
      evictionHard: { 'memory.available': '200Mi' },
    };
    expect(settings(withSnippet(snippet, aligned))).toMatchObject({
      cpuManagerPolicy: 'static',
      cpuManagerReconcilePeriod: '5s',
      cpuManagerPolicyOptions: { 'full-pcpus-only': 'true' },
      maxPods: 300,
      evictionHard: { 'memory.available': '200Mi', 'nodefs.available': '10%' },
      reservedMemory: [{ numaNode: 0, limits: { memory: '1468Mi' } }],
    });
  });

  test('leaves the managers to DRA only from 4.22, and reserves CPUs for OVS only from 4.23', () => {
    const dra = profile({}, { annotations: { 'performance.openshift.io/dra-resource-management': 'true' } });
    const ovs = profile({ cpu: { reserved: '0', isolated: '2-7', ovsDpdk: '1' } });
    expect(['1.34', '1.35'].map((kubernetes) => settings(dra, { kubernetes }).cpuManagerPolicy)).toEqual([
      'static',
      'none',
    ]);
    expect(['1.35', '1.36'].map((kubernetes) => settings(ovs, { kubernetes }).reservedSystemCPUs)).toEqual([
      '0',
      '0-1',
    ]);
  });

  test('changes the machine, and changes nothing the second time', () => {
    const tuning = manifestOf([
      profile({
        cpu: { reserved: '0', isolated: '1', offlined: '2-3' },
        ...pages({ size: '1G', count: 3 }, { size: '1G', count: 4, node: 1 }),
      }),
    ]);
    const once = rendered([], { kubelet: [tuning] }).allocatable;
    expect(once).toMatchObject({ cpu: '13', 'hugepages-1Gi': '6Gi' });
    expect(rendered([], { kubelet: [tuning, tuning] }).allocatable).toEqual(once);
  });

  test('takes no CPU offline if one of them does not exist, and applies no kernel argument', () => {
    const result = under(
      profile({ cpu: { reserved: '0', isolated: '1', offlined: '2,99' }, additionalKernelArgs: ['nosmt'] }),
    );
    expect([result.allocatable.cpu, ids(result)]).toEqual(['15', ['kernel-argument-ignored', 'machine-conflict']]);
  });

  test.each([
    [profile({ cpu: { reserved: '0-2', isolated: '2-7' } }), /reserved and isolated cpus overlap: \[2\]/],
    [profile({ cpu: { reserved: '0' } }), /isolated CPUs can not be empty/],
    [profile({ hugepages: { pages: [{ size: '1G', count: 1 }] } }), /no defaultHugepagesSize/],
    [profile(pages({ size: '1G', count: 1 }, { size: '1G', count: 2 })), /given twice/],
    [profile(pages({ size: '1G', count: 1, node: 2 })), /no NUMA node 2/],
    [profile(pages({ size: '1G', count: 64 })), /huge pages but only/],
    [withSnippet({ evictionHard: { 'memory.available': '5%' } }, aligned), /cannot compute reservedMemory/],
    [profile({ cpu: { reserved: '0', isolated: '1', shared: '2' }, workloadHints: { mixedCpus: true } }), /mixed CPUs/],
  ])('is refused: %#', (object, message) => {
    expect(() => under(object)).toThrow(message);
  });

  test('gives the same node as --kubelet and among the manifests', () => {
    const [given, found] = [under(profile(aligned), {}, [pinned('a')]), rendered([profile(aligned), pinned('a')])];
    expect(found.cgroups).toEqual(given.cgroups);
    expect([given.pods[0].outcome, ids(given), ids(found)]).toEqual(['admitted', [], []]);
    expect(given.node.assumptions.join()).not.toMatch(/RuntimeClass/);
  });

  test('rules out a guess of too few NUMA nodes for its pages', () => {
    const result = render({
      manifests: [manifestOf([node('a', CNF), profile(pages({ size: '1G', count: 2, node: 1 })), pinned('a')])],
    });
    expect([result.pods[0].outcome, result.allocatable['hugepages-1Gi']]).toEqual(['admitted', '2Gi']);
    expect(result.node.assumptions).toContain('the number of NUMA nodes: 2');
  });

  test('makes a near miss of its RuntimeClass a slip', () => {
    expect(under(profile(), {}, [pinned('a', 2, { runtimeClassName: 'performance-rna' })]).pods[0].outcome).toBe(
      'invalid',
    );
  });

  test('among several, is chosen by the labels or else by the pods', () => {
    const both = [
      profile({ cpu: { reserved: '0-3', isolated: '4' }, nodeSelector: { big: '' } }, { name: 'storage' }),
      profile(),
    ];
    const reserved = (objects) => rendered([...both, ...objects]).node.kubelet.reservedSystemCPUs;
    expect([reserved([pinned('a')]), reserved([node('a', { big: '' })]), reserved([node('a')])]).toEqual([
      '0,8',
      '0-3',
      undefined,
    ]);
    expect(() => reserved([])).toThrow(/2 PerformanceProfiles/);
  });

  test('in fit, describes only the Nodes that it selects', () => {
    const nodes = [node('a'), node('b', CNF, { cpu: '14', memory: '64436Mi' })];
    const outcomeOf = (cpu) =>
      fitOn({
        machine: ['sockets=2,numa=2,cores=4,threads=2'],
        manifests: [manifestOf([...nodes, profile(aligned), pinned('p', cpu)])],
      }).pods[0];
    expect(outcomeOf(4)).toMatchObject({ node: 'b', outcome: 'placed' });
    expect(JSON.stringify(outcomeOf(3))).toMatch(/SMTAlignmentError/);
  });
});

describe("CRI-O's hooks", () => {
  test('lift the quota that the kubelet leaves, and pin commands from 4.21', () => {
    const options = { kubernetes: '1.32' };
    const quotas = (annotations) => {
      const result = under(profile(), options, [pinned('a', 2, {}, annotations)]);
      return ['pod:default/a', 'container:default/a/app'].map((owner) => filesOf(result, owner)['cpu.max']);
    };
    expect([quotas({}), quotas(HOOKS)]).toEqual([Array(2).fill('200000 100000'), Array(2).fill('max 100000')]);
    const execOf = (kubernetes) =>
      under(profile(), { kubernetes }, [pinned('a')]).cgroups['exec:container:default/a/app'];
    expect([execOf('1.33'), execOf('1.34').files['cpuset.cpus']]).toEqual([undefined, '1']);
  });

  test.each([
    [pinned('a', 2, { runtimeClassName: undefined }), /no high-performance RuntimeClass/],
    [pinned('a', '1500m'), /no container has whole CPUs/],
    [pinned('a', 2, { containers: [app({ limits: { cpu: 2 } })] }), /not Guaranteed/],
  ])('say why they pass a pod over: %#', (object, why) => {
    const result = under(profile(), {}, [object]);
    expect(result.warnings.map(({ message }) => message)).toEqual(Array(2).fill(expect.stringMatching(why)));
    expect(filesOf(result, 'container:default/a/app')).not.toHaveProperty(['cpuset.cpus.partition']);
  });

  test('keep exactly the CPUs of running partitions from every other cgroup', () => {
    const toggles = fc.array(fc.tuple(fc.nat(3), fc.boolean()), { minLength: 1, maxLength: 8 });
    fc.assert(
      fc.property(toggles, (list) => {
        const running = new Set();
        const steps = list.map(([id, restarts]) => {
          const name = `p${id}`;
          if (running.has(id) && restarts) return { restartContainer: { pod: name, container: 'app' } };
          if (running.delete(id)) return { delete: { pod: name } };
          running.add(id);
          return { create: pinned(name, 1 + (id % 3)) };
        });
        for (const step of played(steps, {}, [profile()])) {
          const own = Object.entries(step.cgroups).filter(([owner]) => owner.startsWith('container:'));
          for (const [, { files }] of own)
            expect([files['cpuset.cpus.partition'], files['cpuset.cpus.effective']]).toEqual([
              'isolated',
              files['cpuset.cpus'],
            ]);
          const taken = own.reduce((all, [, { files }]) => all.union(CpuSet.parse(files['cpuset.cpus'])), CpuSet.EMPTY);
          expect(filesOf(step, 'kubepods')['cpuset.cpus.exclusive']).toBe(`${taken}`);
          expect(filesOf(step, 'kubepods/burstable')['cpuset.cpus.effective']).toBe(
            `${CpuSet.parse('0-15').difference(taken)}`,
          );
          expect(ids(step)).toEqual([]);
        }
      }),
      { seed: 1, numRuns: 20 },
    );
  });
});

const infrastructure = (cpuPartitioning) => ({
  apiVersion: 'config.openshift.io/v1',
  kind: 'Infrastructure',
  metadata: { name: 'cluster' },
  status: { cpuPartitioning },
});
const allowing = {
  kind: 'Namespace',
  metadata: { name: 'default', annotations: { 'workload.openshift.io/allowed': 'management' } },
};
const TARGET = { 'target.workload.openshift.io/management': '{"effect": "PreferredDuringScheduling"}' };
const managed = (resources = { requests: { cpu: '400m', memory: '1Gi' }, limits: { cpu: 1 } }, more = {}) =>
  podWith('m', { containers: [app(resources)] }, { annotations: { ...TARGET, ...more } });

describe('workload partitioning', () => {
  const OWNER = 'container:default/m/app';
  const live = {
    ...managed(
      { requests: { memory: '1Gi', [CORES]: 400 }, limits: { [CORES]: 400 } },
      { 'resources.workload.openshift.io/app': '{"cpushares":409,"cpulimit":1000}' },
    ),
    status: { phase: 'Running' },
  };

  test.each([
    ['the Infrastructure', [infrastructure('AllNodes'), allowing, managed()]],
    ['a Node', [node('a', CNF, {}, { [CORES]: '16k' }), allowing, managed()]],
    ['a rewritten pod', [live]],
    [
      'the Infrastructure, for a static pod',
      [infrastructure('AllNodes'), managed(undefined, { 'kubernetes.io/config.source': 'file' })],
    ],
  ])('is shown by %s', (_, objects) => {
    const result = under(profile(), {}, [...objects, podWith('web', { containers: [app()] }), pinned('p')]);
    expect(filesOf(result, OWNER)).toMatchObject({
      'cpuset.cpus': '0,8',
      'cpu.weight': '49',
      'cpu.max': '100000 100000',
    });
    expect(filesOf(result, 'pod:default/m')).toMatchObject({ 'cpu.weight': '1', 'cpu.max': 'max 100000' });
    expect(filesOf(result, 'container:default/web/app')['cpuset.cpus']).toBe('2-7,10-15');
  });

  test.each([
    [[allowing, managed()], /taken to be off/],
    [[infrastructure('AllNodes'), managed()], /Namespace is not in the input/],
    [[infrastructure('AllNodes'), allowing, managed({ limits: { cpu: '400m', memory: '1Gi' } })], /it is Guaranteed/],
    [[infrastructure('AllNodes'), allowing, managed({ requests: { cpu: '400m' } })], /would become BestEffort/],
    [[infrastructure('None'), allowing, managed()], /^$/],
  ])('leaves a pod as it is: %#', (objects, why) => {
    const result = under(profile(), {}, objects);
    expect(result.warnings.map(({ message }) => message).join()).toMatch(why);
    expect(filesOf(result, 'pod:default/m')['cpu.weight']).toBe('16');
    expect(filesOf(result, OWNER)['cpuset.cpus']).not.toBe('0,8');
  });

  test('is the reason that explain gives', () => {
    const result = explain({ machine: [SMALL_MACHINE], manifests: [manifestOf([profile(), live])], pod: 'm' });
    expect(JSON.stringify(result)).toMatch(/"cpus":"0,8","why":"workload partitioning/);
  });
});

const VF = 'openshift.io/vf';
const attachment = {
  apiVersion: 'k8s.cni.cncf.io/v1',
  kind: 'NetworkAttachmentDefinition',
  metadata: { name: 'front', annotations: { 'k8s.v1.cni.cncf.io/resourceName': VF } },
  spec: { config: 'secret' },
};
const sriov = {
  apiVersion: 'sriovnetwork.openshift.io/v1',
  kind: 'SriovNetwork',
  metadata: { name: 'back', namespace: 'operator' },
  spec: { resourceName: 'vf', networkNamespace: 'telco' },
};
const joining = (networks, resources = {}) =>
  podWith('n', { containers: [app(resources)] }, { annotations: { 'k8s.v1.cni.cncf.io/networks': networks } });

describe('a Multus network', () => {
  test.each([
    [joining('front'), 1],
    [joining('front@net1, front@net2, telco/back'), 3],
    [joining('[{"name": "front"}, {"name": "back", "namespace": "telco"}]'), 2],
    [joining('front', { limits: { [VF]: 4 } }), 4],
  ])('gives a pod its devices: %#', (object, count) => {
    const outcomeWith = (devices) =>
      rendered([attachment, sriov, object], { device: [`${VF}=${devices}`] }).pods[0].outcome;
    expect(outcomeWith(count)).toBe('admitted');
    expect(count > 1 ? outcomeWith(count - 1) : rendered([attachment, object]).pods[0].outcome).toBe(
      count > 1 ? 'rejected' : 'undecided',
    );
  });

  test('is named if it is missing or cannot be read', () => {
    expect(rendered([attachment, joining('frnot')]).warnings).toMatchObject([
      { id: 'network-not-given', remedy: 'Did you mean "default/front"?' },
    ]);
    expect(rendered([attachment, joining('[{"name": ')]).pods[0].message).toMatch(/cannot read the annotation/);
  });
});

test('a pod that asks for mixed CPUs is refused by name', () => {
  const asking = podWith('a', { containers: [app({ limits: { 'workload.openshift.io/enable-shared-cpus': 1 } })] });
  expect(() => rendered([asking])).toThrow(/mixed CPUs/);
});

test('all of it survives pruning, and nothing else does', () => {
  const tuned = withSnippet({ maxPods: 30, tlsCertFile: 'secret' }, { net: { note: 'secret' } });
  const file = manifestOf([
    tuned,
    infrastructure('AllNodes'),
    allowing,
    managed(),
    attachment,
    sriov,
    joining('front,telco/back'),
    pinned('p'),
  ]);
  const own = manifestOf([config({ maxPods: 20, tlsCertFile: 'secret' }, { autoSizingReserved: false })]);
  const answer = (options) => {
    const { cgroups, allocatable, pods } = render({ machine: [SMALL_MACHINE], device: [`${VF}=1`], ...options });
    return { cgroups, allocatable, outcomes: pods.map(({ outcome }) => outcome) };
  };
  const [manifests, kubelet] = [prunedManifests(file), prunedKubelet(own)];
  expect(answer({ manifests: [{ name: 'a', text: manifests }] })).toEqual(answer({ manifests: [file] }));
  expect(answer({ kubelet: [{ name: 'a', text: kubelet }] })).toEqual(answer({ kubelet: [own] }));
  expect(manifests + kubelet).not.toMatch(/secret/);
});

describe('isolated cores', () => {
  const asked = (one, cpu = {}, machine = SMALL_MACHINE) => {
    const own = profile({
      cpu: { reserved: '0,8', isolated: '1-7,9-15', ...cpu },
      numa: { topologyPolicy: 'single-numa-node' },
      hugepages: { defaultHugepagesSize: '1G', pages: [{ size: '1G', count: 2 }] },
    });
    const result = explain({ manifests: [manifestOf([own, one])], machine: [machine] });
    return { ...result, text: formatExplanation(result).replace(/\s+/g, ' ') };
  };
  const plain = pinned('p', 2, { runtimeClassName: undefined }, {});

  test.each([
    [pinned('p'), {}, 'app has the isolated CPUs 1,9: they are a partition'],
    [pinned('p', 2, {}, {}), {}, 'Give the pod the annotation cpu-load-balancing.crio.io: disable.'],
    [
      plain,
      {},
      'not isolated: the kernel still balances load over them. Give the pod runtimeClassName: performance-ran and',
    ],
    [plain, { balanceIsolated: false }, "app has the isolated CPUs 1,9: the profile's balanceIsolated is false"],
    [pinned('p'), { isolated: '1-7' }, "not isolated: the profile's cpu.isolated leaves out CPU 9"],
    [pinned('p', 1.5), {}, 'It has no isolated CPUs, and is not pinned: its request of 1500m'],
  ])('are the first thing told (%#)', (one, cpu, expected) => {
    expect(asked(one, cpu).text.split('It is ')[0]).toContain(expected);
  });

  test('a pod with huge pages and no CPU, or with a fraction, is offered whole cores', () => {
    const paged = podWith('p', { containers: [app({ limits: { memory: '1Gi', 'hugepages-1Gi': '1Gi' } })] });
    expect(asked(paged).text).toContain(
      '1. Make the pod Guaranteed, with equal requests and limits for container app (cpu: 2)',
    );
    expect(asked(pinned('p', 2.5)).text).toContain('from 2500m to 4');
  });

  test("an odd number of CPUs is mended in the pod first, and in the profile's own terms after that", () => {
    expect(asked(pinned('p', 3)).text).toMatch(
      /1\. Raise the cpu.*full-pcpus-only to false, in the profile's annotation/,
    );
  });

  test('an alignment that rests on a guessed layout is unknown', () => {
    const { text } = asked(pinned('p'), {}, 'cpus=16,threads=2,memory=64Gi');
    expect(text).toMatch(/aligned by cache unknown.*aligned by NUMA node yes.*those of an assumed layout/);
  });
});
