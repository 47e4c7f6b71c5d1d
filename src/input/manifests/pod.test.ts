import { describe, expect, it } from 'vitest';
import { isUndecodable } from '../../pod/workload.js';
import { documentAt, documentOf } from '../text/documents.js';
import { Notes } from './notes.js';
import { decodePatch } from './patch.js';
import { decodePod, PodReader } from './pod.js';
import { APP, errorsOf, pod, read, warningsOf } from './testing/manifests.js';

const podsOf = (...documents: object[]) => read(...documents).workloads.map(({ template }) => template);
const withContainer = (fields: object) => pod({ name: 'p' }, { containers: [{ name: 'app', image: 'x', ...fields }] });

describe('a spec', () => {
  it('is read field by field', () => {
    const plain = {
      runtimeClassName: 'kata',
      priorityClassName: 'high',
      priority: 7,
      preemptionPolicy: 'Never',
      restartPolicy: 'OnFailure',
      terminationGracePeriodSeconds: 5,
      activeDeadlineSeconds: 60,
      hostNetwork: true,
      hostIPC: true,
      shareProcessNamespace: true,
      schedulerName: 'other',
      tolerations: [{ key: 'gpu', operator: 'Exists', tolerationSeconds: 3 }],
    };
    const [read] = podsOf(
      pod(
        { name: 'p' },
        {
          ...plain,
          nodeName: 'n1',
          os: { name: 'linux' },
          initContainers: [{ name: 'setup' }, { name: 'mesh', image: 'x', restartPolicy: 'Always' }],
          containers: [
            {
              name: 7,
              image: 'x',
              ports: [{ containerPort: 80, hostPort: 80, protocol: 'UDP' }],
              resources: { claims: [{ name: 'gpu' }] },
            },
          ],
          securityContext: { sysctls: [{ name: 'kernel.msgmax', value: '1' }] },
          volumes: [
            { name: 'a' },
            { name: 'b', emptyDir: { medium: 'Memory', sizeLimit: '1Gi' } },
            { name: 'c', emptyDir: null, csi: {} },
          ],
          nodeSelector: { constructor: 'x' },
          schedulingGates: [{ name: 'queue' }],
          resourceClaims: [{ name: 'gpu', resourceClaimName: 'gpu' }],
        },
      ),
    );
    expect(read?.nodeName).toBe('n1');
    expect(read?.spec).toMatchObject({
      ...plain,
      os: 'linux',
      initContainers: [
        { role: 'init', lacksImage: true },
        { role: 'sidecar', lacksImage: false },
      ],
      containers: [
        {
          name: '7',
          role: 'app',
          ports: [{ containerPort: 80, hostPort: 80, protocol: 'UDP' }],
          resources: { claims: ['gpu'] },
        },
      ],
      sysctls: ['kernel.msgmax'],
      volumes: [{ type: 'emptyDir', emptyDir: { inMemory: false } }, { emptyDir: { inMemory: true } }, { type: 'csi' }],
      nodeSelector: new Map([['constructor', 'x']]),
      schedulingGates: ['queue'],
      resourceClaims: [{ name: 'gpu', resourceClaimName: 'gpu' }],
    });
  });

  it('has its affinity and spread', () => {
    const inZone = { key: 'zone', operator: 'In', values: ['a'] };
    const term = { topologyKey: 'zone', labelSelector: { matchLabels: { zone: 'a' } } };
    const affinity = {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions: [inZone] }] },
        preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 5, preference: { matchFields: [inZone] } }],
      },
      podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 9, podAffinityTerm: term }] },
    };
    const topologySpreadConstraints = [{ ...term, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' }];
    const spec = podsOf(pod({ name: 'p' }, { ...APP, affinity, topologySpreadConstraints }))[0]?.spec;
    expect(spec?.affinity).toEqual({
      node: {
        required: [{ matchExpressions: [inZone], matchFields: [] }],
        preferred: [{ weight: 5, term: { matchExpressions: [], matchFields: [inZone] } }],
      },
      antiPod: { preferred: [{ weight: 9, term: { topologyKey: 'zone', namespaces: [], labelSelector: [inZone] } }] },
    });
    expect(spec?.topologySpreadConstraints).toMatchObject([{ maxSkew: 1, labelSelector: [inZone] }]);
  });

  it('tells empty pod-level resources from none', () => {
    const [empty, none] = podsOf(
      pod({ name: 'a' }, { ...APP, resources: {} }),
      pod({ name: 'b' }, { ...APP, resources: null }),
    );
    expect([empty?.spec.resources !== undefined, none?.spec.resources]).toEqual([true, undefined]);
  });
});

describe('slips around resources', () => {
  const amounts = { limits: { cpu: 1 } };

  it.each([
    [{ resources: { limit: { cpu: 1 } } }, 'resources.limit | unknown field "limit" | Did you mean "limits"?'],
    [{ resources: { Requests: {} } }, 'Did you mean "requests"?'],
    [{ resources: { cpu: 1 } }, 'Use one of: requests, limits, claims.'],
    [{ resource: amounts }, 'containers[0].resource | unknown field "resource" | Did you mean "resources"?'],
    [{ resources: null, ...amounts }, 'Did you mean "resources.limits"?'],
    [{ memory: '1Gi' }, 'Did you mean "resources.requests.memory"'],
    [{ securityContext: { resources: amounts } }, 'Indent it level with "securityContext".'],
    [{ ports: [{ containerPort: 80, resources: amounts }] }, 'ports[0].resources | unknown field'],
    [{ resources: { limits: { memory: '1GB' } } }, 'Write 1Gi for powers of 1024'],
  ])('%j is an error', (fields, expected) =>
    expect(errorsOf(withContainer(fields))).toEqual([expect.stringContaining(expected)]),
  );

  it('gives the line', () => {
    expect(errorsOf('kind: Pod\nspec:\n  containers:\n  - name: a\n    resouces: {}\n')[0]).toMatch(/^in\.yaml:5:5 /);
  });

  it('ignores fields that it does not know, and those that only resemble one that it reads', () => {
    expect(
      podsOf(
        pod(
          { name: 'p' },
          { containers: [{ name: 'a', somethingNew: 1 }], hostPID: true, hostname: 'h', workloadRef: {} },
        ),
      ),
    ).toHaveLength(1);
  });
});

describe('warnings', () => {
  it('takes 400m of memory for a slip, and 1.1Gi for a fraction', () => {
    const { warnings } = read(
      withContainer({ resources: { requests: { memory: '400m', cpu: '400m' }, limits: { memory: '1.1Gi' } } }),
    );
    expect(warnings.map(({ id, remedy }) => `${id}: ${remedy}`)).toEqual([
      'fractional-bytes: It counts as 1181116007 bytes. Write a whole number of a smaller unit, such as Mi.',
      'fractional-bytes: "m" means thousandths of a byte. Did you mean 400Mi?',
    ]);
  });

  it('names only the memory-backed emptyDir that has no size', () => {
    const volumes = [
      { emptyDir: {} },
      { emptyDir: { medium: 'Memory' } },
      { emptyDir: { medium: 'Memory', sizeLimit: '1Gi' } },
    ];
    expect(warningsOf(pod({ name: 'p' }, { ...APP, volumes }))).toEqual([
      'memory-emptydir-unbounded spec.volumes[1].emptyDir',
    ]);
  });

  it("names claims and CRI-O's annotations", () => {
    const annotations = { 'cpu-shared.crio.io': 'disable', 'prometheus.io/scrape': 'true' };
    expect(warningsOf(pod({ name: 'p', annotations }, APP))).toEqual([
      'crio-annotation-ignored metadata.annotations.cpu-shared.crio.io',
    ]);
  });

  it.each([
    ['<YOUR-APP>', 'your-app'],
    ['$APP_NAME-db', 'app-name-db'],
    ['RELEASE-NAME-redis', 'release-name-redis'],
    ['__NAME__', 'name'],
  ])('makes the placeholder %s into %s', (name, standIn) => {
    const { workloads, warnings } = read(pod({ name, namespace: name }, { containers: [{ name }] }));
    expect(workloads[0]?.template).toMatchObject({
      name: standIn,
      namespace: standIn,
      spec: { containers: [{ name: standIn, lacksImage: false }] },
    });
    expect(warnings.map(({ id }) => id)).toEqual(Array(3).fill('placeholder-name'));
  });
});

describe('a live pod', () => {
  const ownerReferences = [
    { kind: 'Team', name: 't' },
    { kind: 'ReplicaSet', name: 'web', controller: true },
  ];

  it('has its status and controller', () => {
    const status = {
      phase: 'Running',
      qosClass: 'Burstable',
      startTime: '2026-01-01T00:00:00Z',
      conditions: [{ type: 'PodResizePending', reason: 'Infeasible' }],
      containerStatuses: [
        { name: 'app', containerID: 'cri-o://abc123', allocatedResources: { cpu: '1' } },
        { name: 'odd', containerID: 'x://../..' },
      ],
    };
    const [live] = podsOf(pod({ name: 'p', uid: 'u-1', ownerReferences, deletionTimestamp: 'soon' }, APP, status));
    expect(live).toMatchObject({ uid: 'u-1', terminating: true, owner: { kind: 'ReplicaSet', name: 'web' } });
    expect(live?.status).toMatchObject({
      phase: 'Running',
      qosClass: 'Burstable',
      startTime: status.startTime,
      resizeInfeasible: true,
    });
    expect([...(live?.status?.containers?.values() ?? [])].map(({ id }) => id)).toEqual(['abc123', undefined]);
  });

  it('is not what a dry run prints', () => {
    expect(podsOf(pod({ name: 'p', creationTimestamp: null }, APP, {}))[0]?.status).toBeUndefined();
  });

  it('shares the spec of a sibling exactly when they are alike', () => {
    const replica = (name: string, nodeSelector: object) =>
      pod(
        { name, ownerReferences },
        { ...APP, nodeSelector, nodeName: name, volumes: [{ name: `kube-api-access-${name}`, projected: {} }] },
      );
    const [a, b, c, d] = podsOf(
      replica('a', {}),
      replica('b', {}),
      replica('c', { hostname: 'x' }),
      replica('d', { hostname: 'y' }),
    );
    expect([a?.spec === b?.spec, b?.spec === c?.spec, c?.spec === d?.spec]).toEqual([true, false, false]);
    expect(b?.nodeName).toBe('b');
  });

  it('shares the labels and owners of a sibling only where they are equal', () => {
    const reader = new PodReader({ notes: new Notes([]), generatedName: (prefix) => prefix });
    const read = (app: string, uid: string) => {
      const owners = [{ kind: 'ReplicaSet', name: 'web', uid, controller: true }];
      return reader.read(documentOf(pod({ name: 'a', labels: { app }, ownerReferences: owners }), 'a')).metadata;
    };
    const [a, b, c] = [read('x', 'old'), read('x', 'old'), read('y', 'new')];
    expect(b.labels).toBe(a.labels);
    expect(b.ownerReferences).toBe(a.ownerReferences);
    expect([c.labels.get('app'), c.ownerReferences[0]?.uid]).toEqual(['y', 'new']);
  });

  it("is static by its annotations, and a mirror has the static pod's UID", () => {
    const hash = '0123456789abcdef'.repeat(2);
    const [mirror, file, usual] = podsOf(
      pod({ name: 'a', uid: 'of-the-mirror', annotations: { 'kubernetes.io/config.mirror': hash } }),
      pod({ name: 'b', annotations: { 'kubernetes.io/config.source': 'file' } }),
      pod({ name: 'c', annotations: { 'kubernetes.io/config.source': 'api' } }),
    );
    expect([mirror?.isStatic, file?.isStatic, usual?.isStatic]).toEqual([true, true, false]);
    expect(mirror?.uid).toBe(hash);
    expect(file?.uid).toMatch(/^[0-9a-f]{32}$/);
  });

  it('cannot put a path in its UID', () => {
    expect(errorsOf(pod({ name: 'p', uid: '../../etc' }))).toEqual([expect.stringContaining('is not a UID')]);
  });
});

describe('what the API server could not decode', () => {
  it('is an answer, with the name of the pod', () => {
    const decoded = decodePod(documentOf(withContainer({ resources: { limits: { cpu: 'lots' } } }), 'step'), []);
    expect(decoded).toMatchObject({
      key: 'default/p',
      undecodable: [{ location: { field: 'spec.containers[0].resources.limits.cpu' } }],
    });
  });

  it('ends a generated name in the index of its step', () => {
    const steps = documentOf([{}, { create: pod({ generateName: 'job-' }) }], 'scenario');
    expect(decodePod(documentAt(steps, 1, 'create'), [])).toMatchObject({ name: 'job-1' });
  });

  it.each([
    [{ op: 'replace', path: '/spec' }, 'must be in a list'],
    [{ containers: [] }, 'unknown field "containers"'],
    [{ spec: { template: {} } }, 'only a pod can be resized'],
    [{ spec: { containers: [{ resources: {} }] } }, 'has no "name"'],
    [{ spec: { containers: [{ name: 'a', resources: { limit: {} } }] } }, 'unknown field "limit"'],
    [{ spec: { container: [] } }, 'unknown field "container"'],
    ['text', 'expected a map'],
  ])('includes the patch %j', (patch, message) => {
    const decoded = decodePatch(documentOf(patch, '--patch'));
    expect(isUndecodable(decoded) && decoded.undecodable).toMatchObject([
      { message: expect.stringContaining(message) },
    ]);
  });
});
