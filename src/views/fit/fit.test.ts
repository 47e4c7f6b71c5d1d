import { expect, test } from 'vitest';
import {
  fitOf,
  fitOfFixture,
  NUMA,
  node,
  pinned,
  pod,
  pool,
  priorityClass,
  workload,
} from '../../questions/fit/testing/cluster.js';
import { fitText } from './fit.js';

const textOf = (...args: Parameters<typeof fitOf>) => fitText(fitOf(...args), {});
const HOST = 'kubernetes.io/hostname';
const web = { labelSelector: { matchLabels: { app: 'web' } }, topologyKey: HOST };
const required = { requiredDuringSchedulingIgnoredDuringExecution: [web] };
const bound = (spec = {}, app = 'web') => pod('old', {}, { nodeName: 'a', ...spec }, { labels: { app } });
const newcomer = (spec = {}) => pod('new', {}, spec, { labels: { app: 'web' } });
const withPort = { containers: [{ name: 'app', image: 'app', ports: [{ containerPort: 80, hostPort: 8080 }] }] };
const spreadBy = (topologyKey: string) => ({
  topologySpreadConstraints: [{ ...web, topologyKey, maxSkew: 1, minDomains: 2, whenUnsatisfiable: 'DoNotSchedule' }],
});

test.each([
  ['pending', {}],
  ['thumbnails', { headroom: ['thumbnail-api'], addNodes: true }],
  ['numa', { orders: 100 }],
  ['rollout', {}],
])('the text for %s.yaml', async (name, options) => {
  await expect(fitText(fitOfFixture(`${name}.yaml`, options), {})).toMatchFileSnapshot(
    `../../../fixtures/clusters/${name}.txt`,
  );
});

test.each([
  ['a  it is cordoned', [node('a', {}, {}, { unschedulable: true }), newcomer()]],
  [
    'a  the pod does not tolerate its taint gpu:NoExecute',
    [node('a', {}, {}, { taints: [{ key: 'gpu', effect: 'NoExecute' }] }), newcomer()],
  ],
  ['a  it is not labelled disk=ssd', [node('a'), newcomer({ nodeSelector: { disk: 'ssd' } })]],
  ['a  host port 8080/TCP is held by Pod default/old', [node('a'), bound(withPort), newcomer(withPort)]],
  ['a  1 + 1 > 1 pod\n', [node('a', { pods: '1' }), bound(), newcomer()]],
  ['a  it has no example.com/gpu', [node('a'), pod('new', { 'example.com/gpu': '1' })]],
  ['a  it has no label zone to spread by', [node('a'), newcomer(spreadBy('zone'))]],
  [
    'would have 2 matching pods against 0 in the emptiest: 2 − 0 > maxSkew 1',
    [node('a'), bound(), newcomer(spreadBy(HOST))],
  ],
  [
    'once a pod that its affinity asks for is near',
    [node('a'), pod('new', {}, { affinity: { podAffinity: required } })],
  ],
  ['has 1 pod that this one must avoid', [node('a'), bound(), newcomer({ affinity: { podAntiAffinity: required } })]],
  [
    'has 1 pod whose anti-affinity keeps this one out',
    [node('a'), bound({ affinity: { podAntiAffinity: required } }, 'db'), newcomer()],
  ],
  ['even empty, 0 + 5 > 4 CPUs, 1 short', [node('a'), pod('new', { cpu: '5' })]],
  [
    '4Gi + 4Gi > 8Gi memory, 1 byte short',
    [node('a'), pod('old', { memory: `${4 * 2 ** 30 + 1}` }, { nodeName: 'a' }), pod('new', { memory: '4Gi' })],
  ],
  [
    'default/new takes a by evicting default/old',
    [node('a', { pods: '1' }), priorityClass('high', 1), bound(), newcomer({ priorityClassName: 'high' })],
  ],
  [
    "even an empty node's kubelet rejects it with TopologyAffinityError",
    [pool('numa', { ...NUMA, count: 1 }), pod('new', pinned(10))],
  ],
  ['There is no node.', [newcomer()]],
])('it says "%s"', (words, objects) => {
  expect(textOf(objects)).toContain(words);
});

test('a large answer stays short, with the workloads in trouble first', () => {
  const fine = Array.from({ length: 60 }, (_, i) => workload('Deployment', `fine-${i}`, 2, {}));
  const stuck = Array.from({ length: 12 }, (_, i) => workload('Deployment', `stuck-${i}`, 1, { cpu: '99' }));
  const lines = textOf([...fine, ...stuck], { nodes: 50, machine: ['vm-4'] }).split('\n');
  expect(lines[0]).toBe('120 of 132 pods placed; 12 Pending (50 nodes, Kubernetes 1.36)');
  expect(lines[3]).toContain('stuck-0');
  expect(lines).toContain('and 32 more workloads; -o json has them all');
  expect(lines).toContain('and 2 more explanations; -o json has them all');
});

test('every workload in trouble has its row, however many there are', () => {
  const stuck = Array.from({ length: 45 }, (_, i) => workload('Deployment', `stuck-${i}`, 1, { cpu: '99' }));
  const text = textOf([workload('Deployment', 'fine', 1, {}), ...stuck], { nodes: 1, machine: ['vm-4'] });
  expect(text).toMatch(/stuck-44 .*\nand 1 more workload;/);
});

test("a name's control characters are shown, not obeyed", () => {
  const text = textOf([
    node('a\x1b[31m\nb', {}, {}, { taints: [{ key: 'x\x1b[1m', effect: 'NoSchedule' }] }),
    newcomer(),
  ]);
  expect(text).toContain('a\\u001b[31m\\u000ab');
  expect(text).not.toContain('\x1b');
});
