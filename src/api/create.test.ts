import { describe, expect, it } from 'vitest';
import { controller, read } from '../input/manifests/testing/manifests.js';
import { RELEASES, resolveGates } from '../model/releases.js';
import { type FieldPath, locate } from '../model/source.js';
import { type StoredPod, sourceOfField } from '../pod/pod.js';
import { tolerates } from '../pod/taints.js';
import { storedResources } from './stored-resources.js';
import { ALLOCATABLE, accepted, container, patchOf, podOf, refused, serverOf } from './testing/cluster.js';
import { expandWorkload } from './workloads.js';

const oneContainer = (resources: object = {}, rest: object = {}) => ({
  containers: [container('app', resources)],
  ...rest,
});
const limitRange = (item: object, namespace?: string) => ({
  kind: 'LimitRange',
  metadata: { name: 'range', namespace },
  spec: { limits: [{ type: 'Container', ...item }] },
});
const quota = (hard: object, status?: object) => ({
  kind: 'ResourceQuota',
  metadata: { name: 'q' },
  spec: { hard },
  status,
});
const KATA = { kind: 'RuntimeClass', metadata: { name: 'kata' }, overhead: { podFixed: { cpu: '250m' } } };
const HIGH = { kind: 'PriorityClass', metadata: { name: 'high' }, value: 1000 };

function supplierOf({ spec }: StoredPod, ...path: FieldPath): string {
  const source = sourceOfField(spec, path);
  return `${source.kind === 'default' ? source.by : 'stated'} at ${locate(source)?.field}`;
}

describe('who supplied an amount', () => {
  const server = serverOf({ objects: [limitRange({ max: { memory: '1Gi' } }), KATA, HIGH] });
  const rest = { resources: { limits: { cpu: 4 } }, runtimeClassName: 'kata', priorityClassName: 'high' };
  const pod = accepted(server.create(podOf(oneContainer({ limits: { cpu: 1 } }, rest))));
  const own = ['containers', 0, 'resources'];

  it.each([
    [[...own, 'limits', 'cpu'], 'stated at spec.containers[0].resources.limits.cpu'],
    [[...own, 'requests', 'cpu'], "the API server's copy of the limit at spec.containers[0].resources.limits.cpu"],
    [[...own, 'requests', 'memory'], 'LimitRange "range" at [0].spec.limits[0].max.memory'],
    [['resources', 'requests', 'cpu'], "the API server's total of the containers' requests at spec.containers"],
    [['overhead', 'cpu'], 'RuntimeClass "kata" at [1].overhead.podFixed.cpu'],
    [['priority'], 'PriorityClass "high" at [2].value'],
  ])('%j', (path, expected) => expect(supplierOf(pod, ...path)).toBe(expected));

  it('is the patch, once one has set it', () => {
    const patch = patchOf({ spec: { containers: [{ name: 'app', resources: { requests: { cpu: '500m' } } }] } });
    const { spec } = accepted(server.resize(pod, patch, ALLOCATABLE));
    expect(locate(sourceOfField(spec, [...own, 'requests', 'cpu']))).toEqual({
      file: 'patch.json',
      field: 'spec.containers[0].resources.requests.cpu',
    });
  });

  it('is named when the amount makes the pod invalid', () => {
    const [problem] = refused(server.create(podOf(oneContainer({ requests: { memory: '2Gi' } })))).problems;
    expect(problem?.location?.field).toBe('spec.containers[0].resources.requests.memory');
    expect(problem?.remedy).toBe('Lower the request or raise the limit. The limit is from LimitRange "range".');
  });
});

describe('validation', () => {
  const port = (fields: object) => ({
    containers: [{ ...container('app'), ports: [fields, { containerPort: 80, hostPort: 80 }] }],
  });

  it.each([
    [oneContainer(), { name: '../etc' }, 'metadata.name: Invalid value: "../etc": a lowercase RFC 1123 subdomain must'],
    [oneContainer(), { name: 'a'.repeat(254) }, 'must be no more than 253 characters'],
    [oneContainer(), { name: '' }, 'metadata.name: Required value: name or generateName is required'],
    [oneContainer(), { namespace: 'a.b' }, 'metadata.namespace: Invalid value: "a.b": must not contain dots'],
    [
      { containers: [container('a/b')] },
      {},
      "(e.g. 'my-name',  or '123-abc', regex used for validation is '[a-z0-9]([-a-z0-9]*[a-z0-9])?')",
    ],
    [{ containers: [container('')] }, {}, 'spec.containers[0].name: Required value'],
    [oneContainer({}, { volumes: [{ name: 'a' }, { name: 'a' }] }), {}, 'spec.volumes[1].name: Duplicate value: "a"'],
    [
      oneContainer({}, { volumes: [{ name: 'a', emptyDir: { sizeLimit: -1 } }] }),
      {},
      'SizeLimit field must be a valid resource quantity',
    ],
    [
      oneContainer({}, { os: { name: 'Linux' } }),
      {},
      'spec.os: Unsupported value: "Linux": supported values: "linux", "windows"',
    ],
    [
      oneContainer({}, { activeDeadlineSeconds: 0 }),
      {},
      'Invalid value: 0: must be between 1 and 2147483647, inclusive',
    ],
    [
      oneContainer({ claims: [{ name: 'b' }] }, { resourceClaims: [{ name: 'a', resourceClaimName: 'a' }] }),
      {},
      'must be one of the names in pod.spec.resourceClaims: a',
    ],
    [port({ containerPort: 70000 }), {}, 'containerPort: Invalid value: 70000: must be between 1 and 65535, inclusive'],
    [port({ containerPort: 81, hostPort: 80 }), {}, 'ports[1].hostPort: Duplicate value: "TCP//80"'],
  ])('refuses %j %j', (spec, metadata, error) => {
    expect(refused(serverOf().create(podOf(spec, metadata)))).toMatchObject({
      code: 422,
      errors: [expect.stringContaining(error)],
    });
  });

  it.each([
    ['memroy', 'Did you mean "memory"?'],
    ['mem', 'Did you mean "memory"?'],
    ['CPU', 'Did you mean "cpu"?'],
    ['gpu', 'such as nvidia.com/gpu'],
  ])('suggests a name for the resource %s', (name, remedy) => {
    expect(refused(serverOf().create(podOf(oneContainer({ requests: { [name]: 1 } })))).problems[0]?.remedy).toContain(
      remedy,
    );
  });

  it('prints a ratio as Go rounds it', () => {
    const server = serverOf({ objects: [limitRange({ maxLimitRequestRatio: { memory: 2 } })] });
    const ratioOf = (limit: string) =>
      refused(server.create(podOf(oneContainer({ requests: { memory: '128Mi' }, limits: { memory: limit } }))))
        .message.split(' ')
        .at(-1);
    expect([ratioOf('257Mi'), ratioOf('259Mi')]).toEqual(['2.007812', '2.023438']);
  });
});

describe('quota', () => {
  const sized = (name: string, cpu: string | number, status?: object) =>
    podOf(oneContainer({ requests: { cpu } }), { name }, status);
  const resizeTo = (cpu: number) =>
    patchOf({ spec: { containers: [{ name: 'app', resources: { requests: { cpu } } }] } });
  const usedIn = (server: ReturnType<typeof serverOf>) =>
    /used: cpu=(\w+)/.exec(refused(server.create(sized('probe', 99))).message)?.[1];

  it('follows creates, resizes, releases and upgrades, from zero', () => {
    const server = serverOf({ objects: [quota({ cpu: 4 })] });
    const [a, b] = [accepted(server.create(sized('a', 2))), accepted(server.create(sized('b', '1500m')))];
    expect(usedIn(server)).toBe('3500m');
    expect(refused(server.resize(a, resizeTo(3), ALLOCATABLE)).message).toContain('requested: cpu=1, used: cpu=3500m');
    const smaller = accepted(server.resize(a, resizeTo(1), ALLOCATABLE));
    expect(usedIn(server)).toBe('2500m');
    server.release(smaller);
    server.release(smaller);
    expect(usedIn(server)).toBe('1500m');
    const upgraded = server.upgraded(RELEASES['1.37'], resolveGates(RELEASES['1.37']));
    upgraded.release(b);
    expect(usedIn(upgraded)).toBe('0');
  });

  it('judges the resize of an ended pod as if it ran, and charges nothing', () => {
    const server = serverOf({ objects: [quota({ cpu: 4 })] });
    const pod = accepted(server.create(sized('a', 2)));
    server.release(pod);
    expect(refused(server.resize(pod, resizeTo(5), ALLOCATABLE)).message).toContain('requested: cpu=3, used: cpu=2');
    accepted(server.resize(pod, resizeTo(4), ALLOCATABLE));
    expect(usedIn(server)).toBe('0');
  });

  it('counts a live pod once: in the status if there is one', () => {
    const [fresh, live] = [
      serverOf({ objects: [quota({ cpu: 4 })] }),
      serverOf({ objects: [quota({ cpu: 4 }, { used: { cpu: 3 } })] }),
    ];
    const adopted = [fresh, live].map((server) => server.adopt(sized('a', 2, { phase: 'Running' })).pod);
    fresh.adopt(sized('done', 1, { phase: 'Succeeded' }));
    expect([usedIn(fresh), usedIn(live)]).toEqual(['2', '3']);
    live.release(adopted[1]!);
    expect(usedIn(live)).toBe('1');
  });

  it('holds only its own namespace, as does a LimitRange', () => {
    const server = serverOf({ objects: [quota({ pods: 0 }), limitRange({ default: { cpu: 1 } }, 'shop')] });
    const pod = podOf(oneContainer());
    const classIn = (namespace: string) => accepted(server.create({ ...pod, namespace })).qosClass;
    expect([classIn('shop'), classIn('other')]).toEqual(['Burstable', 'BestEffort']);
    expect(refused(server.create(pod)).code).toBe(403);
  });
});

describe('pods that admission does not see', () => {
  const server = serverOf({ objects: [limitRange({ default: { memory: '1Gi' } }), quota({ pods: 0 }), KATA, HIGH] });
  const spec = oneContainer({ limits: { cpu: 1 } }, { runtimeClassName: 'kata', priorityClassName: 'high' });
  const containers = { app: { requests: { cpu: '1' }, limits: { cpu: '1' } } };
  const STATIC = { annotations: { 'kubernetes.io/config.source': 'file' } };

  it('a static pod is only defaulted and validated', () => {
    expect(storedResources(accepted(server.create(podOf(spec, STATIC))))).toEqual({
      containers,
      priorityClassName: 'high',
    });
    expect(refused(server.create(podOf(oneContainer({ limits: { cpu: -1 } }), STATIC))).code).toBe(422);
  });

  it('a bound pod gains what its classes give, and keeps what it has', () => {
    expect(storedResources(server.adopt(podOf(spec)).pod)).toMatchObject({
      containers,
      priority: 1000,
      overhead: { cpu: '250m' },
    });
    const live = oneContainer(
      {},
      { priorityClassName: 'gone', priority: 5, runtimeClassName: 'gone', overhead: { cpu: 1 } },
    );
    expect(storedResources(server.adopt(podOf(live)).pod)).toMatchObject({ priority: 5, overhead: { cpu: '1' } });
  });
});

describe('pod-level resources', () => {
  const containers = [
    container('a', { limits: { cpu: 1, memory: '1Gi' } }),
    container('b', { limits: { cpu: 2, memory: '1Gi' } }),
  ];
  const storedBy = (setup: Parameters<typeof serverOf>[0], resources: object, rest: object = {}) =>
    accepted(serverOf(setup).create(podOf({ containers, resources, ...rest })));

  it("take the containers' totals as limits from 1.37", () => {
    const stated = { requests: { cpu: 4 } };
    expect(storedResources(storedBy({ minor: '1.36' }, stated)).pod).toEqual({ requests: { cpu: '4' } });
    const pod = storedBy({ minor: '1.37' }, stated);
    expect(storedResources(pod).pod).toEqual({
      requests: { cpu: '4', memory: '2Gi' },
      limits: { cpu: '4', memory: '2Gi' },
    });
    expect(pod.qosClass).toBe('Guaranteed');
    expect(
      storedResources(storedBy({ minor: '1.37' }, stated, { initContainers: [container('i')] })).pod?.limits,
    ).toBeUndefined();
  });

  it('stop making a pod BestEffort when empty from 1.37', () => {
    expect([storedBy({ minor: '1.36' }, {}).qosClass, storedBy({ minor: '1.37' }, {}).qosClass]).toEqual([
      'BestEffort',
      'Guaranteed',
    ]);
  });

  it('are dropped, with a warning, while their gate is off', () => {
    const verdict = serverOf({ gates: { PodLevelResources: false } }).create(
      podOf({ containers, resources: { limits: { cpu: 9 } } }),
    );
    expect(verdict).toMatchObject({
      pod: { spec: { resources: undefined } },
      warnings: [{ id: 'pod-level-resources-dropped' }],
    });
  });
});

describe('replicas', () => {
  const workloadOf = (kind: string, plan: object = {}) => read(controller(kind, { name: 'web' }, plan)).workloads[0]!;

  it('are numbered, and share one stored spec', () => {
    const server = serverOf();
    const pods = expandWorkload(workloadOf('StatefulSet', { replicas: 3, ordinals: { start: 1 } })).map((pod) =>
      accepted(server.create(pod)),
    );
    expect(pods.map(({ name }) => name)).toEqual(['web-1', 'web-2', 'web-3']);
    expect([new Set(pods.map(({ uid }) => uid)).size, new Set(pods.map(({ spec }) => spec)).size]).toEqual([3, 1]);
    expect(pods[0]?.owner).toEqual({ kind: 'StatefulSet', name: 'web' });
  });

  it('tolerate an unreachable node, and those of a DaemonSet a cordoned one too', () => {
    const tolerated = (kind: string) => {
      const { tolerations } = accepted(serverOf().create(expandWorkload(workloadOf(kind))[0]!)).spec;
      return [
        tolerates(tolerations, { key: 'node.kubernetes.io/unreachable', effect: 'NoExecute' }),
        tolerates(tolerations, { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' }),
      ];
    };
    expect([tolerated('Deployment'), tolerated('DaemonSet')]).toEqual([
      [true, false],
      [true, true],
    ]);
  });
});
