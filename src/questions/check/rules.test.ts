import { appendFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { beforeEach, describe, expect, it } from 'vitest';
import { check, formatCheck, initFixture } from '../../index.js';
import { scratchFolder } from '../../testing/scratch.js';

let root: string;
beforeEach(() => {
  root = scratchFolder();
});

const NODE = {
  kubernetes: '1.36',
  runtime: 'runc@1.4',
  machine: 'cores=4,threads=2,sockets=1,memory=32Gi',
  kubelet: 'static',
  set: 'cgroupDriver=systemd',
};
const BIG = 'cores=16,threads=2,sockets=1,memory=64Gi';

const app = (resources, name = 'app') => ({ name, image: 'i', resources });
const pod = (name, resources, spec = {}, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name, ...metadata },
  spec: { containers: [app(resources)], ...spec },
});
const asking = (cpu) => ({ requests: { cpu } });
const whole = (cpu) => ({ limits: { cpu, memory: '1Gi' } });
const daemon = (cpu) => ({
  apiVersion: 'apps/v1',
  kind: 'DaemonSet',
  metadata: { name: 'agent' },
  spec: {
    selector: { matchLabels: { a: 'b' } },
    template: { metadata: { labels: { a: 'b' } }, spec: { containers: [app(asking(cpu))] } },
  },
});

function run(objects, more, update = false) {
  writeFileSync(join(root, 'pods.yaml'), objects.map((one) => JSON.stringify(one, null, 1)).join('\n---\n'));
  const fixture = { version: 1, manifests: 'pods.yaml', node: NODE, golden: false, ...more };
  writeFileSync(join(root, 'cgplan.yaml'), JSON.stringify(fixture));
  return check({ folders: [root], update });
}

function violations(objects, assertion, more = {}) {
  const { ok, fixtures } = run(objects, { assert: [assertion], ...more });
  expect(fixtures.flatMap(({ problems }) => problems)).toEqual([]);
  const found = fixtures.flatMap(({ assertions }) => assertions.flatMap((one) => one.violations));
  expect(ok).toBe(found.length === 0);
  return found;
}
const messages = (...given: Parameters<typeof violations>) => violations(...given).map(({ message }) => message);
const lineAt = ({ file, line }) => readFileSync(file, 'utf8').split('\n')[line - 1]?.trim();

const POOLS = {
  general: { labels: {} },
  data: { machine: BIG, labels: { pool: 'data' }, taints: [{ key: 'data', effect: 'NoSchedule' }] },
};
const TO_DATA = { nodeSelector: { pool: 'data' }, tolerations: [{ key: 'data', operator: 'Exists' }] };

describe('several nodes', () => {
  it('each have a golden, of the pods that can go there, and inherit from node', () => {
    const pods = [pod('web', asking(1)), pod('db', whole(12), TO_DATA)];
    const result = run(pods, { nodes: POOLS, golden: true }, true);
    expect(result).toMatchObject({ ok: true, warnings: [], fixtures: [{ node: 'general' }, { node: 'data' }] });
    const golden = (name) => readFileSync(join(root, `cgplan.${name}.golden`), 'utf8');
    expect(golden('general')).not.toContain('default/db');
    expect(golden('data')).not.toContain('default/web');
    expect(golden('data')).toMatch(/container:default\/db\/app cpuset.cpus = \d/);
    const changed = run([pod('web', asking(2)), pods[1]], { nodes: POOLS, golden: true });
    expect(changed.fixtures.map(({ ok }) => ok)).toEqual([false, true]);
    expect(formatCheck(changed)).toMatch(/FAIL .* on general\n.*ok .* on data\n\n1 fixture: 1 failed/s);
    expect(formatCheck(changed, { format: 'junit' })).toContain(' on data" tests="1" failures="0"');
    const { warnings } = run(pods, { nodes: { data: POOLS.data }, golden: true });
    expect(warnings).toMatchObject([{ id: 'golden-unused', location: { file: join(root, 'cgplan.general.golden') } }]);
  });

  it('are judged apart, and one that cannot start does not stop the others', () => {
    const nodes = { now: null, plain: { set: 'cpuManagerPolicy=none' }, broken: { set: 'maxPods=-1' } };
    const { fixtures } = run([pod('db', whole(2))], { nodes, assert: [{ pod: 'db', exclusiveCpus: true }] });
    expect(fixtures.map(({ node, ok, problems }) => [node, ok, problems.length > 0])).toEqual([
      ['now', true, false],
      ['plain', false, false],
      ['broken', false, true],
    ]);
  });

  it('do not let a pod escape a rule by going to none', () => {
    const pods = [pod('db-a', whole(2), TO_DATA), pod('db-b', whole(2), { nodeSelector: { pool: 'dta' } })];
    const rule = { pod: 'db-*', exclusiveCpus: true };
    expect(messages(pods, rule, { nodes: POOLS })).toEqual([expect.stringContaining('default/db-b goes to no node')]);
    expect(messages([pods[0]], rule, { nodes: POOLS })).toEqual([]);
    expect(messages([pods[0]], { ...rule, nodes: 'general' }, { nodes: POOLS })).toHaveLength(1);
    expect(messages(pods, { ...rule, pod: 'x' }, { nodes: POOLS })[0]).toContain('no pod matches "x"');
  });

  it.each([
    [{ nodes: { '../x': {} } }, 'is not a name for a node'],
    [{ nodes: {} }, 'describes no node'],
    [{ node: undefined }, 'describes no node'],
    [{ node: undefined, nodes: { a: { machine: BIG } } }, 'does not pin'],
    [{ nodes: POOLS, assert: [{ nodes: 'dta', pod: '*', admitted: true }] }, 'no node matches "dta"'],
    [{ assert: [{ nodes: '*', pod: '*', admitted: true }] }, 'no node matches'],
    [{ assert: [{ headroom: { cpu: '0%' } }] }, 'is not a headroom'],
    [{ assert: [{ headroom: { cpu: 1 }, pod: 'web' }] }, 'says nothing of a node'],
    [{ assert: [{ labels: {}, admitted: true }] }, 'either a pod or a cgroup'],
    [{ assert: [{ pod: '*', notThrottledBelow: 0 }] }, 'not above zero'],
  ])('refuse %j', (more, message) => {
    const { fixtures } = run([pod('web', {})], { golden: true, ...more }, true);
    expect(fixtures[0]?.problems[0]?.message).toContain(message);
    expect(readdirSync(root).filter((name) => name.endsWith('golden'))).toEqual([]);
  });
});

describe('selectors', () => {
  const pods = [
    pod('a', whole(2), {}, { namespace: 'prod', labels: { tier: 'db' } }),
    pod('b', asking(1), {}, { namespace: 'prod', labels: { tier: 'web' } }),
    pod('c', asking(1), {}, { namespace: 'dev', labels: { tier: 'db' } }),
  ];

  it.each([
    [{ namespace: 'prod', labels: { tier: 'db' } }, []],
    [{ labels: { tier: 'db' } }, ['dev/c is Burstable']],
    [{ namespace: 'pr*' }, ['prod/b is Burstable']],
    [{ selector: { matchExpressions: [{ key: 'tier', operator: 'NotIn', values: ['db'] }] } }, ['prod/b is Burstable']],
    [{ namespace: 'prd' }, ['no pod matches "prd/*". Did you mean "prod"?']],
    [{ labels: { tier: 'bd' } }, [expect.stringMatching(/no pod matches "\*\[tier=bd]".*tier=db/)]],
  ])('%j', (selector, expected) => {
    expect(messages(pods, { ...selector, qosClass: 'Guaranteed' })).toEqual(expected);
  });

  it('point at the container that is at fault', () => {
    const two = pod('db', {}, { containers: [app(whole(2)), app(asking(1), 'log')] });
    const assertion = { pod: '*', qosClass: 'Guaranteed' };
    const [{ location }] = violations([two], assertion);
    expect(location.field).toBe('spec.containers[1].resources');
    const text = formatCheck(run([two], { assert: [assertion] }));
    expect(text).toContain(`pods.yaml:${location.line}: default/db is Burstable`);
  });

  it('never pass beside a resource whose pods are not known', () => {
    const spec = { replicas: 2, resources: { requests: { cpu: 1 } } };
    const unknown = { apiVersion: 'x.example/v1', kind: 'Thing', metadata: { name: 't' }, spec };
    for (const claim of [{ pod: '*', fitsSomeNode: true }, { pod: '*', admitted: true }, { headroom: { cpu: 1 } }])
      expect(messages([pods[0], unknown], claim)).toEqual(['the pods of Thing t are not known']);
  });

  it('never pass on what a node that is described in part leaves open', () => {
    const capacity = { cpu: '32', memory: '32Gi', pods: '110' };
    const node = { apiVersion: 'v1', kind: 'Node', metadata: { name: 'n' }, status: { capacity } };
    const more = { node: { ...NODE, machine: undefined } };
    const objects = [node, pod('web', asking(1))];
    expect(violations(objects, { pod: '*', oneNumaNode: true }, more)).toMatchObject([
      { message: expect.stringContaining('undecided'), location: { field: 'spec.containers[0].resources' } },
    ]);
    expect(messages(objects, { pod: '*', qosClass: 'Burstable' }, more)).toEqual([]);
  });
});

describe('fitsSomeNode', () => {
  const rule = { pod: '*', fitsSomeNode: true };

  it('tries each pod alone, where labels and taints let it go', () => {
    const pods = [pod('a', asking(6)), pod('b', asking(6)), pod('db', whole(12), TO_DATA)];
    expect(messages(pods, rule, { nodes: POOLS })).toEqual([]);
    expect(messages([pod('big', asking(12))], rule, { nodes: POOLS })).toEqual([
      expect.stringMatching(/big fits no node: on general it is rejected \(OutOfcpu\).*on data it does not tolerate/),
    ]);
  });

  it('counts DaemonSets, wherever they stand in the manifests', () => {
    expect(messages([pod('a', asking(6)), daemon(2)], rule)).toEqual([expect.stringContaining('a fits no node')]);
  });

  it('does not assume labels', () => {
    expect(messages([pod('a', {}, TO_DATA)], rule)).toEqual([expect.stringContaining('selects on pool')]);
  });
});

describe('notThrottledBelow', () => {
  const rule = { pod: '*', notThrottledBelow: '500m' };
  const limit = (cpu) => ({ limits: { cpu } });

  it('fails just when the limit is lower', () => {
    fc.assert(
      fc.property(fc.integer({ min: 1, max: 200 }), (tens) => {
        expect(messages([pod('a', limit(`${tens * 10}m`))], rule)).toHaveLength(tens < 50 ? 1 : 0);
      }),
      { seed: 1, numRuns: 12, examples: [[49], [50]] },
    );
  });

  it.each([
    ['its own limit', [pod('a', limit('200m'))], '"cpu": "200m"'],
    ["its pod's limit", [pod('a', {}, { resources: limit('200m') })], '"cpu": "200m"'],
    ['its own limit', [pod('a', {}, { initContainers: [app(limit('200m'), 'init')] })], '"cpu": "200m"'],
    [
      'a limit from LimitRange "lr"',
      [
        pod('a', {}),
        {
          apiVersion: 'v1',
          kind: 'LimitRange',
          metadata: { name: 'lr' },
          spec: { limits: [{ type: 'Container', default: { cpu: '200m' } }] },
        },
      ],
      '"resources": {}',
    ],
  ])('blames %s', (cause, objects, line) => {
    const [found, ...others] = violations(objects, rule);
    expect(found.message).toContain(`is throttled at 200m CPU by ${cause}`);
    expect([lineAt(found.location), others]).toEqual([line, []]);
  });

  it('holds with no limit, and where quotas are off', () => {
    expect(messages([pod('a', asking('10m'))], rule)).toEqual([]);
    const node = { ...NODE, set: ['cgroupDriver=systemd', 'cpuCFSQuota=false'] };
    const limited = pod('a', limit('200m'), { initContainers: [app(limit('200m'), 'init')] });
    expect(messages([limited], rule, { node })).toEqual([]);
  });
});

describe('headroom', () => {
  const more = { node: { ...NODE, kubelet: undefined, set: ['cgroupDriver=systemd', 'maxPods=10'] } };
  const pods = [pod('a', asking(2)), pod('b', asking(4))];

  it.each([
    [{ cpu: 2 }, []],
    [{ cpu: '25%', pods: 8, memory: '1Gi' }, []],
    [{ cpu: '2001m' }, ['with default/b asking for most, the node has 2 of 8 cpu left (25%)']],
    [{ cpu: '26%' }, [expect.stringContaining('(25%)')]],
    [{ pods: 9 }, ['the node has 8 of 10 pods left (80%)']],
    [{ cpus: 1 }, [expect.stringContaining('has no cpus. Did you mean "cpu"?')]],
  ])('%j', (headroom, expected) => {
    expect(messages(pods, { headroom }, more)).toEqual(expected);
  });

  it('is not made by a pod that is rejected', () => {
    expect(messages([pod('a', asking(9))], { headroom: { cpu: 1 } }, more)[0]).toContain('default/a is rejected');
  });

  it('is, under each, what one pod and the DaemonSets leave', () => {
    expect(messages([...pods, daemon(1)], { headroom: { cpu: 4 } }, { ...more, select: { each: true } })).toEqual([
      'with default/b, the node has 3 of 8 cpu left (37.5%)',
    ]);
  });
});

describe('passes that would be wrong', () => {
  const problems = (result) => result.fixtures.flatMap((one) => one.problems.map(({ message }) => message));

  it('a claim with no value is refused', () => {
    const assert = [{ pod: 'db', qosClass: 'Guaranteed', exclusiveCpus: null }];
    expect(problems(run([pod('db', whole('1500m'))], { assert }))).toEqual(['"exclusiveCpus" has no value']);
  });

  it('a second list of assertions is refused', () => {
    writeFileSync(join(root, 'cgplan.yaml'), 'version: 1\nassert: [{pod: db, admitted: true}]\nassert: []\n');
    expect(problems(check({ folders: [root] }))).toEqual([expect.stringContaining('given twice')]);
  });

  it('one NUMA node is not claimed of a guessed layout', () => {
    const on = (machine) =>
      messages([pod('db', whole(1))], { pod: 'db', oneNumaNode: true }, { node: { ...NODE, machine, kubelet: [] } });
    expect(on('cpus=96,memory=256Gi')).toEqual([expect.stringContaining('the NUMA layout is not known')]);
    expect(on('cpus=96,numa=1,memory=256Gi')).toEqual([]);
  });

  it('no rule holds beside a kustomization whose patches are not applied', () => {
    const beside = (text) => {
      writeFileSync(
        join(root, 'kustomization.yaml'),
        `apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n${text}`,
      );
      return messages([pod('db', whole(2))], { pod: 'db', exclusiveCpus: true }, { manifests: '.' });
    };
    expect(beside('resources: [pods.yaml]')).toEqual([]);
    expect(beside('patches: [{patch: x}]')).toEqual([expect.stringContaining('is not built')]);
  });
});

describe('a rule for some nodes', () => {
  const db = (name, spec) => pod(name, whole(2), spec, { labels: { app: 'db' } });
  const found = (subject, spec) =>
    messages(
      [db('db-a', TO_DATA), db('db-b', spec)],
      { nodes: 'data', ...subject, exclusiveCpus: true },
      { nodes: POOLS },
    );

  it.each([{ pod: 'db-*' }, { labels: { app: 'db' } }, { namespace: 'default' }])('keeps hold of %j', (subject) => {
    expect(found(subject, TO_DATA)).toEqual([]);
    expect(found(subject, {})).toEqual([expect.stringContaining('default/db-b goes to no node of this rule')]);
  });

  it('is, for any pod, about those that go there', () => expect(found({ pod: '*' }, {})).toEqual([]));
});

const replicas = (name, count, resources, spec = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'StatefulSet',
  metadata: { name },
  spec: {
    replicas: count,
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: { containers: [app(resources)], ...spec } },
  },
});

describe('fitsSomeNode, with rules about other pods', () => {
  const ZONE = 'topology.kubernetes.io/zone';
  const rule = (kind, matchLabels, topologyKey = 'kubernetes.io/hostname', more = {}) => ({
    affinity: {
      [kind]: {
        requiredDuringSchedulingIgnoredDuringExecution: [{ labelSelector: { matchLabels }, topologyKey, ...more }],
      },
    },
  });
  const near = (name, key?, more?) => rule('podAffinity', { app: name }, key, more);
  const web = (spec, count = 1) => replicas('web', count, asking(3), spec);
  const db = (cpu, spec = {}) => replicas('db', 1, asking(cpu), spec);
  const zoned = (zone) => ({
    general: { labels: { [ZONE]: 'a' } },
    data: { ...POOLS.data, labels: { pool: 'data', [ZONE]: zone } },
  });
  const spread = { topologySpreadConstraints: [{ maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: 'DoNotSchedule' }] };

  it.each([
    ['no such pod', [web(near('db'))], POOLS, 'no pod of the fixture matches'],
    ['a partner', [web(near('db')), db(1)], POOLS, undefined],
    ['another namespace', [web(near('db', undefined, { namespaces: ['x'] })), db(1)], POOLS, 'no pod of the fixture'],
    ['no room for both', [web(near('db')), db(6)], POOLS, 'must be beside default/db-0, and there is rejected'],
    ['a partner in another pool', [web(near('db')), db(1, TO_DATA)], POOLS, 'affinity to default/db-0, which does not'],
    ['the same zone', [web(near('db', ZONE)), db(1, TO_DATA)], zoned('a'), undefined],
    ['another zone', [web(near('db', ZONE)), db(1, TO_DATA)], zoned('b'), 'affinity to default/db-0'],
    ['no zone', [web(near('db', ZONE)), db(1)], POOLS, `needs the node label ${ZONE}, which the node lacks`],
    ['more replicas than fit by one partner', [web(near('db'), 2), db(1)], POOLS, 'OutOfcpu'],
    ['a partner for each', [web(near('db'), 2), replicas('db', 2, asking(1))], POOLS, undefined],
    ['a circle', [web(near('db')), db(1, near('web'))], POOLS, 'waits for a pod that waits for it'],
    ['itself', [web(near('web'), 2)], POOLS, undefined],
    ['too many of itself', [web(near('web'), 3)], POOLS, 'OutOfcpu'],
    ['a DaemonSet', [web(rule('podAffinity', { a: 'b' })), daemon(2)], POOLS, undefined],
    ['a DaemonSet to avoid', [web(rule('podAntiAffinity', { a: 'b' })), daemon(1)], POOLS, 'anti-affinity between'],
    ['replicas to avoid', [web(rule('podAntiAffinity', { app: 'web' }), 3)], POOLS, undefined],
    ['a spread over no zones', [web(spread)], POOLS, 'needs the node label'],
    ['a spread over zones', [web(spread)], zoned('a'), undefined],
  ])('%s', (_, objects, nodes, why) => {
    const found = messages(objects, { pod: 'web', fitsSomeNode: true }, { nodes });
    expect(found).toEqual(why ? [expect.stringContaining(why)] : []);
  });
});

describe('a VerticalPodAutoscaler', () => {
  const vpa = (policy = {}, spec = {}, metadata = {}) => ({
    apiVersion: 'autoscaling.k8s.io/v1',
    kind: 'VerticalPodAutoscaler',
    metadata: { name: 'v', ...metadata },
    spec: {
      targetRef: { apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'db' },
      resourcePolicy: { containerPolicies: [{ containerName: '*', ...policy }] },
      ...spec,
    },
  });
  const db = replicas('db', 1, whole(2));
  const CLAIMS = {
    qosClass: 'Guaranteed',
    exclusiveCpus: true,
    notThrottledBelow: 1,
    admitted: true,
    fitsSomeNode: true,
    files: { 'memory.max': '1Gi' },
  };
  const broken = (...objects) =>
    run([db, ...objects], { assert: [{ pod: 'db', ...CLAIMS }, { headroom: { cpu: 2 } }] })
      .fixtures.flatMap(({ assertions, problems }) => [
        ...problems.map(({ message }) => message),
        ...assertions.flatMap(({ claim, failures }) => (failures.length > 0 ? /([\w.]+):/.exec(claim)?.[1] : [])),
      ])
      .join(' ');
  const between = (min, max) => ({ controlledResources: ['cpu'], minAllowed: { cpu: min }, maxAllowed: { cpu: max } });
  const ALL = 'admitted exclusiveCpus notThrottledBelow memory.max cpu fitsSomeNode';

  it.each([
    ['with no bounds', vpa(), ALL],
    ['at creation only', vpa({}, { updatePolicy: { updateMode: 'Initial' } }), ALL],
    ['that is off', vpa({}, { updatePolicy: { updateMode: 'Off' } }), ''],
    ['off for the container', vpa({ mode: 'Off' }), ''],
    ['of another workload', vpa({}, { targetRef: { kind: 'Deployment', name: 'db' } }), ''],
    ['of another namespace', vpa({}, {}, { namespace: 'x' }), ''],
    ['of memory', vpa({ controlledResources: ['memory'], maxAllowed: { memory: '2Gi' } }), 'memory.max'],
    ['between whole CPUs', vpa(between(2, 4)), 'exclusiveCpus'],
    ['held to one amount', vpa(between(2, 2)), ''],
    ['up to more than a node', vpa(between(2, 9)), 'admitted exclusiveCpus cpu fitsSomeNode'],
    ['of requests only', vpa({ controlledValues: 'RequestsOnly' }), 'qosClass exclusiveCpus'],
  ])('%s breaks what it could', (_, object, claims) => expect(broken(object)).toBe(claims));

  it('stays within a LimitRange', () => {
    const limits = [{ type: 'Container', min: { cpu: 1 }, max: { cpu: 4 } }];
    const range = { apiVersion: 'v1', kind: 'LimitRange', metadata: { name: 'lr' }, spec: { limits } };
    expect(broken(vpa({ controlledResources: ['cpu'] }), range)).toBe('exclusiveCpus');
  });

  it('is blamed, and leaves the pinning of other pods alone', () => {
    const objects = [db, pod('other', whole(2)), vpa()];
    expect(violations(objects, { pod: '*', exclusiveCpus: true })).toMatchObject([
      {
        message: expect.stringMatching(
          /^VerticalPodAutoscaler v may set requests at which default\/db-0\/app has no excl/,
        ),
      },
    ]);
  });

  it('survives in a frozen copy', () => {
    const text = [db, vpa(between(2, 4))].map((one) => JSON.stringify(one)).join('\n---\n');
    initFixture({ folder: join(root, 'f'), manifests: [{ name: 'piped', text }], kubelet: ['static'] });
    appendFileSync(join(root, 'f/cgplan.yaml'), 'assert: [{pod: db, exclusiveCpus: true, admitted: true}]\n');
    const [{ assertions }] = check({ folders: [join(root, 'f')] }).fixtures;
    expect(assertions.map(({ failures }) => failures.length)).toEqual([0, 1]);
  });
});
