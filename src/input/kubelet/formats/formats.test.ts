import { describe, expect, it } from 'vitest';
import { render } from '../../../index.js';
import { pod } from '../../../questions/testing/ask.js';
import { prunedKubelet } from '../../prune/kubelet.js';
import { filesOf } from '../../text/testing/files.js';
import { EKSCTL, FILES, M5, mime, nodeConfig, SECRET } from '../testing/formats.js';

const ask = (text, options = {}, name = 'f') => render({ kubelet: [name], ...options }, filesOf({ f: text }));

const TWO_GROUPS = `${EKSCTL}nodeGroups:
  - {name: own, instanceTypes: [c6i.large, m6i.large], kubeletExtraConfig: {podPidsLimit: 9}}
`;

describe.each(FILES)('%s', (_, text, options, kubelet, more = {}) => {
  it('gives its settings', () => {
    const result = ask(text, options);
    expect(result.node.kubelet).toMatchObject(kubelet);
    expect(result).toMatchObject(more);
  });

  it('gives the same once pruned of its secrets, and with Windows line ends', () => {
    const pruned = prunedKubelet({ name: 'f', text });
    expect([text.includes(SECRET), pruned.includes(SECRET)]).toEqual([true, false]);
    const [whole, ...others] = [text, pruned, text.replaceAll('\n', '\r\n')].map((one) => ask(one, options));
    for (const other of others) expect([other.node, other.allocatable]).toEqual([whole.node, whole.allocatable]);
  });
});

it.each(['KUBELET_ARGS=--max-pods=5', 'kubelet $MORE --max-pods=5', '--max-pods=5'])(
  'a part of a command line keeps the default thresholds: %s',
  (text) => expect(ask(text).node.kubelet.evictionHard['memory.available']).toBe('100Mi'),
);

it('takes one of several groups, and gives no verdict that depends on its instance type', () => {
  const manifests = [{ name: 'p', text: JSON.stringify(pod('p', { requests: { memory: '5Gi' } })) }];
  const { node, pods } = ask(TWO_GROUPS, { manifests }, 'f#own');
  expect([node.kubelet.podPidsLimit, pods[0].dependsOn[0].fact]).toEqual([9, 'the instance type']);
  expect(ask(TWO_GROUPS, { manifests, machine: ['m6i.large'] }, 'f#own').pods[0].outcome).toBe('admitted');
  expect(() => ask(TWO_GROUPS, {}, 'f#onw')).toThrow(/Use one of: own, big/);
});

it('keeps apart the pools of one name in a list of clusters', () => {
  const cluster = (machineType, more = {}) => ({ nodePools: [{ name: 'pool', config: { machineType }, ...more }] });
  const small = { maxPodsConstraint: { maxPodsPerNode: '32' } };
  const text = JSON.stringify([cluster('n2-standard-8', small), cluster('e2-standard-2')]);
  expect(() => ask(text)).toThrow(/2 groups of nodes that differ: "pool", "pool.2"/);
  expect(ask(text, {}, 'f#pool').node).toMatchObject({ cpus: 8, kubelet: { maxPods: 32 } });
  expect(ask(text, {}, 'f#pool.2').node).toMatchObject({ cpus: 2, kubelet: { maxPods: 110 } });
});

it.each([
  [TWO_GROUPS, /2 groups of nodes that differ.*'f#own'/s],
  [`[settings.kubernetes]\ntoken = ${SECRET}`, /^(?!.*hunter2).*f:2:/s],
  ['[settings.kubernetes]\n\nmax-pod = 5', /f:3:1.*"max-pods"/s],
  ['[settings.kubernetes]\nmaxPods = 5', /"max-pods"/],
  ['kubeletConfig: {maxPods: 5}', /cannot set maxPods/],
  [mime(nodeConfig('{config: {maxPods: many}}')), /f:11/],
  [nodeConfig('{maxPodsExpression: "max_pods - 99"}'), /gives -70/],
  [nodeConfig('{maxPodsExpression: "cpus"}'), /cannot be evaluated/],
  ['kind: EC2NodeClass\nspec: {amiFamily: Windows2022}', /Windows/],
  ['kubelet-arg: [max-pods=lots]', /whole number.*f:1/s],
])('refuses %j', (text, message) => expect(() => ask(text, M5)).toThrow(message));
