import { describe, expect, it } from 'vitest';
import { fit as fitOn, formatFit } from '../../index.js';
import { prunedKubelet } from '../../input/prune/kubelet.js';
import { filesOf, problemsOf } from '../../input/text/testing/files.js';
import { app, manifestOf } from '../testing/ask.js';

const workload = (kind, name, spec, namespace = 'default') => ({
  apiVersion: 'apps/v1',
  kind,
  metadata: { name, namespace },
  spec: {
    replicas: kind === 'DaemonSet' ? undefined : 12,
    selector: { matchLabels: { name } },
    template: { metadata: { labels: { name } }, spec: { containers: [app({ requests: { cpu: 1 } })], ...spec } },
  },
});
const web = (spec = {}) => manifestOf([workload('Deployment', 'web', spec)]);

const EKSCTL = `apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: prod, version: "1.31"}
managedNodeGroups:
  - {name: apps, instanceType: m5.xlarge, desiredCapacity: 2, maxSize: 3, labels: {role: apps}}
  - {name: batch, instanceType: m5.2xlarge, minSize: 0}
  - {name: spot, instanceTypes: [m5.large, c5.xlarge], desiredCapacity: 0, taints: [{key: spot, effect: NoSchedule}]}
`;
const karpenter = (requirements, more = '') => `apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: general}
spec:
  limits: {cpu: 12}
  template:
    spec:
      nodeClassRef: {kind: EC2NodeClass, name: shared}
      requirements: ${JSON.stringify(requirements.map(([key, operator, ...values]) => ({ key: key.includes('/') ? key : `karpenter.k8s.aws/instance-${key}`, operator, values })))}
      ${more}
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: shared}
spec: {kubelet: {maxPods: 5}}
`;
const ask = (text, options) => fitOn({ addNodes: true, ...options }, filesOf({ f: text }));
const opening = (result) => formatFit(result).split('\n\n')[0];

describe("eksctl's file", () => {
  it('gives a group its nodes, its name and its most, also once pruned', () => {
    for (const text of [EKSCTL, prunedKubelet({ name: 'f', text: EKSCTL })])
      expect(opening(ask(text, { manifests: [web()], kubelet: ['f#apps'] }))).toBe(
        "6 of 12 pods placed; 6 Pending (2 nodes, Kubernetes 1.31, without the cluster's DaemonSets)\nAdd 2 nodes to apps (4 in all), which is over the pool's maxSize: 3.",
      );
    expect(ask(EKSCTL, { manifests: [web()], kubelet: ['f#apps'], nodes: 4 }).fits).toBe(true);
  });

  it('is the cluster where it lies among the manifests', () => {
    const result = ask(EKSCTL, { manifests: [web(), 'f'] });
    expect(result).toMatchObject({ kubernetes: '1.31', skipped: [], warnings: [] });
    expect(result.nodes.map(({ name }) => name)).toEqual(['apps-0', 'apps-1']);
    expect(opening(result)).toMatch(/\nAdd 1 node to batch.$/);
  });

  it("lends no group another's labels", () => {
    const { nodesToAdd } = ask(EKSCTL, { manifests: [web({ nodeSelector: { role: 'apps' } }), 'f'] });
    expect(nodesToAdd.map(({ nodes }) => nodes)).toEqual([2, 0, 0]);
  });

  it('gives a range for a group of several types', () => {
    const manifests = [web({ tolerations: [{ key: 'spot', operator: 'Exists' }] })];
    expect(ask(EKSCTL, { manifests, kubelet: ['f#spot'] }).nodesToAdd).toMatchObject([{ between: [4, 12] }]);
  });

  it('takes --nodes for the size of its one group', () => {
    const options = { manifests: [web(), 'f'], nodes: 4 };
    expect(ask(EKSCTL.replace(/ {2}- \{name: batch.*/s, ''), options).nodes.at(-1).name).toBe('apps-3');
    expect(problemsOf(() => ask(EKSCTL, options))[0].remedy).toContain("'f#apps'");
  });

  it('stays skipped beside other nodes', () => {
    expect(ask(EKSCTL, { manifests: [web(), 'f'], machine: ['vm-4'] }).skipped).toMatchObject([
      { kind: 'ClusterConfig' },
    ]);
  });
});

describe("Karpenter's files", () => {
  const SMALL = [
    ['category', 'In', 'm'],
    ['generation', 'Gte', '6'],
    ['generation', 'Lt', '7'],
    ['cpu', 'In', '8'],
    ['family', 'NotIn', 'm6id', 'm6idn', 'm6in'],
    ['kubernetes.io/arch', 'In', 'amd64'],
    ['karpenter.sh/capacity-type', 'In', 'spot'],
  ];

  it('give the types that are allowed, under the settings of the class', () => {
    const text = karpenter(SMALL);
    for (const [own, options] of [
      [text, { manifests: [web(), 'f'], addNodes: undefined }],
      [prunedKubelet({ name: 'f', text }), { manifests: [web()], kubelet: ['f'] }],
    ]) {
      const result = ask(own, options);
      expect(result.nodesToAdd.map(({ pool }) => pool)).toEqual(['m6a.2xlarge', 'm6i.2xlarge']);
      expect(opening(result)).toMatch(/^12 pods need 3 nodes of m6a.2xlarge, which is over the pool's limits.cpu: 12/);
    }
  });

  it('keep pods off by a taint or a label', () => {
    const tainted = ask(karpenter(SMALL, 'taints: [{key: gpu, effect: NoSchedule}]'), { manifests: [web(), 'f'] });
    expect(opening(tainted)).toMatch(/^No such type can take the 12 pods/);
    const manifests = [web({ nodeSelector: { 'karpenter.sh/capacity-type': 'on-demand' } }), 'f'];
    expect(ask(karpenter(SMALL), { manifests }).nodesToAdd[0].left).toMatchObject([{ pods: 12, cause: 'rules' }]);
  });

  it('refuse a type that is not allowed, and name a requirement that cannot be checked', () => {
    const options = { manifests: [web(), 'f'], machine: ['m5.large'] };
    expect(problemsOf(() => ask(karpenter(SMALL), options))[0].message).toContain('does not allow m5.large');
    expect(ask(karpenter([['hypervisor', 'In', 'nitro']]), options).assumptions.join()).toContain(
      'instance-hypervisor',
    );
  });
});

it('counts no example machines for a cloud', () => {
  expect(problemsOf(() => ask('', { manifests: [web()], kubelet: ['eks'] }))[0].remedy).toContain('--machine');
});

it('says first that there is no node', () => {
  expect(formatFit(fitOn({ manifests: [web()] }))).toMatch(/^There is no node.*--live\n$/s);
});

it("asks for the cluster's DaemonSets until it has those of kube-system", () => {
  const asks = (...namespaces) => {
    const manifests = [web(), ...namespaces.map((one) => manifestOf([workload('DaemonSet', 'agent', {}, one)]))];
    return /DaemonSet/.test(
      fitOn({ manifests, machine: ['m5.xlarge'], kubelet: ['eks'], nodes: 2 }).assumptions.join(),
    );
  };
  expect([asks(), asks('default'), asks('kube-system')]).toEqual([true, true, false]);
});

it('tells which flag takes a type, and which a file of node groups', () => {
  const remedyFor = (options) => problemsOf(() => ask(EKSCTL, { manifests: [web()], ...options }))[0].remedy;
  expect(remedyFor({ kubelet: ['m5.xlarge'] })).toBe('Give it as --machine.');
  expect(remedyFor({ machine: ['f'] })).toBe('Give it as --kubelet.');
});
