import { expect, test } from 'vitest';
import { render } from '../index.js';
import { manifestOf, pod } from '../questions/testing/ask.js';
import { machineFrom } from './node/testing/nodes.js';
import { prunedManifests } from './prune/manifests.js';
import { SAMPLES } from './testing/samples.js';
import { filesOf, problemsOf } from './text/testing/files.js';

const file = (text: string) => ({ name: 'file', text });
const machineOf = (text: string) => machineFrom([file(text)], filesOf(), []);
const WEB = manifestOf([pod('web')]).text;

test.each([
  { set: ['kubeReserved={cpu:1}'] },
  { kubelet: [file('kind: KubeletConfiguration\nkubeReserved: {cpu:1}')] },
  {
    manifests: [file('kind: Pod\nmetadata: {name: a}\nspec: {containers: [{name: a, resources: {limits: {cpu:1}}}]}')],
  },
])('a colon without its space is named: %j', (options) => {
  expect(problemsOf(() => render(options))).toMatchObject([
    { message: '"cpu:1" is read as one key with no value', remedy: 'Put a space after the colon: "cpu: 1".' },
  ]);
});

test("Helm's notices above its output are skipped, and its report on a release is named", () => {
  const notices =
    'WARNING: the file is group-readable. Location: /a\nPulled: example.com/chart:1.0\nDigest: sha256:ab\n';
  expect(render({ manifests: [file(`${notices}---\n${WEB}`)] }).pods).toMatchObject([{ name: 'default/web' }]);
  const report = file(`NAME: web\nLAST DEPLOYED: today\nMANIFEST:\n---\n${WEB}`);
  expect(problemsOf(() => render({ manifests: [report] }))[0]?.remedy).toContain('helm get manifest');
});

test.each([1, 2, 3, 9, 12])('a large dump that lacks its last %i characters is said to be cut short', (lost) => {
  const dump = JSON.stringify({ kind: 'List', items: Array(1500).fill(pod('web')), more: 'some text' });
  expect(problemsOf(() => render({ manifests: [file(dump.slice(0, -lost))] }))).toMatchObject([
    { remedy: expect.stringContaining('cut short'), location: { line: 1 } },
  ]);
});

test('a machine past the limits is refused before it is read', () => {
  const withCores = (cores: string) => () => machineOf(`{"topology": [{"node_id": 0, "cores": [${cores}]}]}`);
  expect(problemsOf(withCores(`${'{},'.repeat(150_000)}{}`))[0]?.message).toContain('150000 maps');
  expect(problemsOf(withCores(`{"thread_ids": [${'9999,'.repeat(9000)}0]}`))[0]?.message).toContain('8192 CPUs');
});

test('a list of very many faults gives a short answer', () => {
  const faultsOf = (count: number) =>
    problemsOf(() => machineOf(`{"topology": [{"node_id": 0, "distances": [${'-1,'.repeat(count)}0]}]}`));
  expect(faultsOf(1000).at(-1)?.message).toBe('and 800 more errors');
  expect(faultsOf(140_000).length).toBeLessThanOrEqual(201);
});

test('lscpu that lost its Socket(s) line still has the sockets that its counts imply', () => {
  const { nodes } = machineOf('CPU(s): 16\nThread(s) per core: 2\nCore(s) per socket: 4\n');
  expect(nodes.map(({ cores }) => cores.length)).toEqual([4, 4]);
});

test('the flag that would add a missing device gives as many as the pod asks for', () => {
  const { warnings } = render({ manifests: [manifestOf([pod('gpu', { limits: { 'example.com/gpu': 5 } })])] });
  expect(warnings[0]?.remedy).toContain('--device example.com/gpu=5.');
});

/** The sample of that name, with one change. */
function changed(name, from, to) {
  const { text, ask } = SAMPLES.find(({ path }) => path === name);
  expect(text).toMatch(from);
  return () => ask(text.replace(from, to));
}

test.each([
  ['objects.yaml', 'cpu: 500m', 'cpu: 1e100', /1e100 or more.*objects.yaml:\d+/s],
  ['objects.yaml', 'cpu: 500m', 'cpu: { { .Values.cpu } }', /Helm template/],
  ['claims.yaml', 'resourceClaimTemplateName: want', 'resourceClaimTemplateName:', /exactly one of resourceClaimName/],
  ['nvidia-smi.txt', '8-11\t0', '8-11\t0.0', /NUMA node is "0.0".*nvidia-smi.txt:2/s],
  ['configz.json', /^/, '// node 1\n', /JSON has no comments/],
  ['Bottlerocket-s-TOML.toml', 'pods = 20', 'pods =\u00a020', /no-break spaces/],
  ['Bottlerocket-s-TOML.toml', '"static"', '2026-01-01', /no setting takes a date.*toml:4/s],
  ['Bottlerocket-s-TOML.toml', 'max-pods', `${'a.'.repeat(200)}a`, /nested more than 200/],
  ['maxPodsExpression.yaml', 'default_enis', "duration('1s')", /more than arithmetic/],
  ['live-pod.json', '"limits": ', '', /has no key.*resources/s],
  ['configuration.yaml', 'KubeletConfiguration', '{toString: 1}', /configuration.yaml:\d/],
])('%s with %s changed is refused (%#)', (name, from, to, message) => expect(changed(name, from, to)).toThrow(message));

test('a reply with a 64-bit setting can be saved', () => {
  const reply = file('{"kubeletconfig": {"podPidsLimit": 9223372036854775807}}');
  const limitOf = (one) => render({ manifests: [one] }).node.kubelet.podPidsLimit;
  expect(limitOf(file(prunedManifests(reply)))).toBe(limitOf(reply));
});

test('a zone that is named as a NUMA node is one, however its type is spelt', () =>
  expect(changed('topology.yaml', 'type: Node', 'type: node')()).toContain('16 CPUs, 2 NUMA nodes'));
