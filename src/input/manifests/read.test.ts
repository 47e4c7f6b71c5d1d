import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { InputError } from '../../model/diagnostic.js';
import { documentOf } from '../text/documents.js';
import { problemsOf } from '../text/testing/files.js';
import { readObjects } from './objects.js';
import { readManifests } from './read.js';
import { APP, controller, errorsOf, object, pod, read, warningsOf } from './testing/manifests.js';

const summary = (...documents: (string | object)[]) =>
  read(...documents).workloads.map(
    ({ kind, namespace, name, replicas }) => `${kind} ${namespace}/${name} ×${replicas}`,
  );

describe('workloads', () => {
  it.each([
    ['Deployment', {}, 1],
    ['Deployment', { replicas: 0 }, 0],
    ['Deployment', { replicas: null }, 1],
    ['ReplicaSet', { replicas: 3 }, 3],
    ['ReplicationController', { replicas: 2, selector: { app: 'web' } }, 2],
    ['StatefulSet', { replicas: 5 }, 5],
    ['DaemonSet', {}, 1],
    ['Job', { completions: 10 }, 1],
    ['Job', { parallelism: 4 }, 4],
    ['Job', { parallelism: 4, completions: 2 }, 2],
  ])('counts a %s with %j as %i', (kind, plan, replicas) => {
    expect(summary(controller(kind, { name: 'w', namespace: 'shop' }, plan))).toEqual([`${kind} shop/w ×${replicas}`]);
  });

  it('counts a CronJob as one of its Jobs', () => {
    const spec = { jobTemplate: { spec: { parallelism: 3, template: { spec: APP } } } };
    expect(summary(object('batch/v1', 'CronJob', { name: 'c' }, { spec }))).toEqual(['CronJob default/c ×3']);
  });

  it("adds what controllers add: a Job's labels, a StatefulSet's claims", () => {
    const plan = { ordinals: { start: 5 }, volumeClaimTemplates: [{ metadata: { name: 'data' } }] };
    const [job, set] = read(controller('Job', { name: 'j' }), controller('StatefulSet', { name: 's' }, plan)).workloads;
    expect(job?.template.labels.get('batch.kubernetes.io/job-name')).toBe('j');
    expect(set).toMatchObject({
      firstOrdinal: 5,
      template: { spec: { volumes: [{ name: 'data', type: 'persistentVolumeClaim' }] } },
    });
  });

  it('numbers generated names', () => {
    const documents = [
      pod({ generateName: 'a-' }),
      pod({ generateName: 'a-' }),
      controller('Job', { generateName: 'b-' }),
    ];
    expect(summary(...documents)).toEqual(['Pod default/a-0 ×1', 'Pod default/a-1 ×1', 'Job default/b-0 ×1']);
  });

  it('keeps the names of pods apart when workloads share one', () => {
    const web = { name: 'web' };
    const { workloads } = read(
      controller('Deployment', web),
      controller('Job', web),
      pod({ name: 'db-0' }),
      controller('StatefulSet', { name: 'db' }),
    );
    expect(workloads.map(({ template }) => template.name)).toEqual(['web', 'web-job', 'db-0', 'db-statefulset']);
  });

  it('names pods alike in any order of the documents', () => {
    const documents = [
      ...['Job', 'Deployment', 'StatefulSet', 'DaemonSet'].map((kind) => controller(kind, { name: 'web' })),
      controller('Deployment', { name: 'web-job' }),
    ];
    const property = fc.property(fc.shuffledSubarray(documents, { minLength: documents.length }), (shuffled) => {
      expect(
        read(...shuffled)
          .workloads.map(({ kind, template }) => `${kind} ${template.name}`)
          .sort(),
      ).toEqual([
        'DaemonSet web',
        'Deployment web-deployment',
        'Deployment web-job',
        'Job web-job2',
        'StatefulSet web-statefulset',
      ]);
    });
    fc.assert(property, { seed: 5, numRuns: 30 });
  });

  it('lets the later of two copies take the place of the earlier', () => {
    const documents = [
      controller('Deployment', { name: 'a' }),
      pod({ name: 'p' }),
      controller('Deployment', { name: 'a' }, { replicas: 7 }),
    ];
    expect(summary(...documents)).toEqual(['Deployment default/a ×7', 'Pod default/p ×1']);
    expect(warningsOf(...documents)).toEqual(['duplicate-object']);
    expect(warningsOf(pod({ name: 'p' }), pod({ name: 'p', namespace: 'other' }))).toEqual([]);
  });
});

describe('wrappers', () => {
  const item = { metadata: { name: 'w' }, spec: { template: { spec: APP } } };

  it.each([
    ['a List', { kind: 'List', items: [{ kind: 'Deployment', ...item }] }],
    ['items without a kind', { apiVersion: 'apps/v1', kind: 'DeploymentList', items: [item] }],
    ['a List in a List', { kind: 'List', items: [{ kind: 'DeploymentList', items: [item] }, null] }],
    ['a plain list', [{ kind: 'Deployment', ...item }]],
  ])('unwraps %s', (_, document) => expect(summary(document)).toEqual(['Deployment default/w ×1']));

  it('passes over the empty documents of Helm output, and empty Lists', () => {
    expect(
      summary('', '# Source: chart/templates/off.yaml\n', pod({ name: 'p' }), 'kind: List\nitems: []\n', '\n'),
    ).toHaveLength(1);
  });
});

describe('live objects', () => {
  const ownedBy = (kind: string, name: string, uid: string) => ({
    ownerReferences: [{ kind, name, uid, controller: true }],
  });
  const deployment = controller('Deployment', { name: 'web', uid: 'd' }, { replicas: 2 });
  const replicaSet = controller(
    'ReplicaSet',
    { name: 'web-5d8f', uid: 'r', ...ownedBy('Deployment', 'web', 'd') },
    { replicas: 2 },
  );
  const replica = pod({ name: 'web-5d8f-x', uid: 'p', ...ownedBy('ReplicaSet', 'web-5d8f', 'r') }, APP, {
    phase: 'Running',
  });

  it('counts each pod once, whichever of its owners are beside it', () => {
    expect(summary(deployment, replicaSet, replica)).toEqual(['Pod default/web-5d8f-x ×1']);
    expect(summary(deployment, replica)).toEqual(['Pod default/web-5d8f-x ×1']);
    expect(summary(deployment, replicaSet)).toEqual(['ReplicaSet default/web-5d8f ×2']);
    expect(read(deployment, replica).skipped).toEqual([
      { kind: 'Deployment', name: 'web', why: 'what it made is in the input too' },
    ]);
  });

  it('keeps a manifest that only shares its name with the owner of live pods', () => {
    expect(summary(controller('Deployment', { name: 'web' }), replica)).toHaveLength(2);
  });

  it('skips a Job that has finished', () => {
    const finished = {
      ...controller('Job', { name: 'j' }),
      status: { conditions: [{ type: 'Complete', status: 'True' }] },
    };
    expect(read(finished)).toMatchObject({ workloads: [], skipped: [{ why: 'it has finished' }] });
  });
});

describe('custom resources', () => {
  const custom = (spec: object) => object('example.com/v1', 'Thing', { name: 't' }, { spec });
  const template = { spec: { containers: [{ resources: { limits: { cpu: 1 } } }] } };

  it.each([
    ['one template', { replicas: 4, template }, ['t ×4']],
    [
      'roles by key',
      { replicaSpecs: { Launcher: { template }, Worker: { replicas: 2, template } } },
      ['t-launcher ×1', 't-worker ×2'],
    ],
    [
      'roles by name',
      { headGroupSpec: { template }, workerGroupSpecs: [{ groupName: 'gpu', replicas: 3, template }] },
      ['t-head ×1', 't-gpu ×3'],
    ],
    [
      'nested counts',
      { jobs: [{ name: 'a', replicas: 2, template: { spec: { parallelism: 3, template } } }] },
      ['t ×6'],
    ],
    [
      'a leader and workers',
      { replicas: 2, group: { size: 4, leaderTemplate: template, workerTemplate: template } },
      ['t-leader ×2', 't-worker ×6'],
    ],
    ['node sets', { nodeSets: [{ name: 'hot', count: 3, podTemplate: template }] }, ['t ×3']],
  ])('finds %s', (_, spec, expected) => {
    expect(summary(custom(spec))).toEqual(expected.map((text) => `Thing default/${text}`));
    expect(warningsOf(custom(spec))).toEqual(['custom-resource-unknown']);
  });

  it('leaves the name and image of a container to the operator', () => {
    expect(read(custom({ template })).workloads[0]?.template.spec.containers).toMatchObject([
      { name: 'container-0', lacksImage: false },
    ]);
  });

  it('goes by the group, not the kind alone', () => {
    const job = object(
      'batch.volcano.sh/v1alpha1',
      'Job',
      { name: 'v' },
      { spec: { tasks: [{ replicas: 6, template }] } },
    );
    expect(summary(job)).toEqual(['Job default/v ×6']);
    expect(read(object('longhorn.io/v1beta2', 'Node', { name: 'n' })).nodes).toEqual([]);
  });

  it("warns of an operator's resource without a template, and of nothing else", () => {
    expect(warningsOf(custom({ replicas: 2, containers: [{ name: 'extra' }] }))).toEqual(['custom-resource-unknown']);
    expect(warningsOf(custom({ db: { resources: { requests: { memory: '1Gi' } } } }))).toEqual([
      'custom-resource-unknown',
    ]);
    expect(read(custom({ endpoints: [{ port: 'web' }] }))).toMatchObject({
      warnings: [],
      skipped: [{ why: 'its kind is not known, and it shows no sign of making pods' }],
    });
  });
});

describe('what is not modelled', () => {
  it.each([
    ['autoscaling.k8s.io/v1', 'VerticalPodAutoscaler', 'autoscaler-ignored'],
    ['admissionregistration.k8s.io/v1', 'MutatingWebhookConfiguration', 'admission-policy-ignored'],
    ['admissionregistration.k8s.io/v1', 'ValidatingAdmissionPolicy', 'admission-policy-ignored'],
    ['kyverno.io/v1', 'ClusterPolicy', 'admission-policy-ignored'],
    ['kustomize.config.k8s.io/v1beta1', 'Kustomization', 'not-a-manifest'],
    ['kubelet.config.k8s.io/v1beta1', 'KubeletConfiguration', 'not-a-manifest'],
  ])('%s %s is skipped with %s', (apiVersion, kind, id) => {
    // The pattern in a policy looks like a template.
    const manifests = read(object(apiVersion, kind, { name: 'x' }, { spec: { rules: [{ pattern: { spec: APP } }] } }));
    expect(manifests).toMatchObject({ workloads: [], skipped: [{ kind, name: 'x' }], warnings: [{ id }] });
  });

  it('locates the first warnings of a kind and counts the rest', () => {
    const scalers = Array.from({ length: 25 }, (_, index) =>
      object('autoscaling.k8s.io/v1', 'VerticalPodAutoscaler', { name: `h${index}` }),
    );
    const { warnings } = read(...scalers);
    expect(warnings).toHaveLength(21);
    expect(warnings.at(-1)?.message).toBe('and 5 more like the first 20');
  });
});

describe('cluster objects', () => {
  it('reads a Node', () => {
    const spec = { unschedulable: true, taints: [{ key: 'gpu', value: true, effect: 'NoSchedule' }] };
    const [node, bare] = read(
      object(
        'v1',
        'Node',
        { name: 'a', labels: { zone: 1 } },
        { spec, status: { capacity: { cpu: 8 }, allocatable: { cpu: '7500m' } } },
      ),
      object('v1', 'Node', { name: 'b' }),
    ).nodes;
    expect(node).toMatchObject({
      labels: new Map([['zone', '1']]),
      unschedulable: true,
      taints: [{ key: 'gpu', value: 'true' }],
    });
    expect(`${node?.capacity.get('cpu')} ${node?.allocatable?.get('cpu')}`).toBe('8 7500m');
    expect(bare?.allocatable).toBeUndefined();
  });

  it('reads what the scheduler needs', () => {
    const budget = {
      spec: { minAvailable: '50%', selector: { matchLabels: { app: 'a' } } },
      status: { disruptionsAllowed: 1, disruptedPods: { p: 'then' } },
    };
    const { objects, skipped } = read(
      object('policy/v1', 'PodDisruptionBudget', { name: 'b' }, budget),
      object('v1', 'Namespace', { name: 'shop' }),
      object('v1', 'Service', { name: 's' }, { spec: { selector: { app: 'a' } } }),
    );
    expect(skipped).toEqual([]);
    expect(objects).toMatchObject({
      podDisruptionBudgets: [
        {
          minAvailable: '50%',
          disruptionsAllowed: 1,
          disruptedPods: ['p'],
          selector: [{ key: 'app', operator: 'In', values: ['a'] }],
        },
      ],
      namespaces: [{ labels: new Map([['kubernetes.io/metadata.name', 'shop']]) }],
      services: [{ namespace: 'default', selector: new Map([['app', 'a']]) }],
    });
  });
});

describe('bad input', () => {
  it('gives the faults of all objects and files at once', () => {
    const bad =
      'kind: Deployment\nmetadata: {name: [a]}\nspec:\n  replicas: -1\n  template:\n    spec:\n      containers: 3\n';
    const problems = problemsOf(() =>
      readManifests([
        { name: 'a.yaml', text: `${bad}---\nkind: [\n` },
        { name: 'b.yaml', text: 'hello' },
      ]),
    );
    expect(problems.map(({ location }) => `${location?.file}:${location?.field ?? ''}`).sort()).toEqual([
      'a.yaml:',
      'a.yaml:metadata.name',
      'a.yaml:spec.replicas',
      'a.yaml:spec.template.spec.containers',
      'b.yaml:',
    ]);
  });

  it.each([
    ['a misspelt kind', controller('Deploymnet', { name: 'w' }), 'Did you mean "Deployment"?'],
    ['a kind in lower case', object('v1', 'limitrange', { name: 'w' }), 'Did you mean "LimitRange"?'],
    ['a long kind with a slip', object('v1', 'ResourceQouta', { name: 'w' }), 'Did you mean "ResourceQuota"?'],
    ['a kind in full-width letters', object('v1', 'Ｎｏｄｅ', { name: 'w' }), 'Did you mean "Node"?'],
    ['a misspelt List', { kind: 'list', items: [] }, 'Did you mean "List"?'],
    [
      'a misspelt type of limit',
      object('v1', 'LimitRange', { name: 'l' }, { spec: { limits: [{ type: 'container' }] } }),
      'Did you mean "Container"?',
    ],
    ['no kind', { metadata: { name: 'w' } }, '"kind" is missing'],
    ["a chart's values", { replicaCount: 1 }, '-f and this file'],
    ['no template', object('apps/v1', 'Deployment', { name: 'w' }, { spec: APP }), 'belong under spec.template.spec'],
    ['no name', controller('Deployment', {}), 'Add metadata.name.'],
    ['misspelt replicas', controller('Deployment', { name: 'w' }, { replica: 3 }), 'Did you mean "replicas"?'],
    [
      'resources beside the template',
      controller('Deployment', { name: 'w' }, { resources: {} }),
      'Move it into a container',
    ],
    [
      'too many replicas',
      controller('Job', { name: 'w' }, { parallelism: 150_001 }),
      'spec.parallelism | 150001 replicas',
    ],
    ['too many containers', pod({ name: 'p' }, { containers: Array(1001).fill({}) }), 'at most 1000'],
  ])('names %s', (_, document, expected) => expect(errorsOf(document)).toEqual([expect.stringContaining(expected)]));

  it('does not take a real kind for a slip', () => {
    expect(read(object('rbac.authorization.k8s.io/v1', 'Role', { name: 'r' })).skipped).toHaveLength(1);
  });

  it('limits the pods of all workloads together', () => {
    const large = Array.from({ length: 7 }, (_, index) =>
      controller('Deployment', { name: `w${index}` }, { replicas: 150_000 }),
    );
    expect(read(...large.slice(1)).workloads).toHaveLength(6);
    expect(errorsOf(...large)).toEqual([expect.stringContaining('more than 1000000 pods')]);
  });

  it('stops after a screenful of errors', () => {
    expect(errorsOf(JSON.stringify(Array(5000).fill(1)))).toHaveLength(201);
  });

  it('answers any damage to an object with a result or an InputError', () => {
    const owner = { ownerReferences: [{ kind: 'Job', name: 'j', uid: 'u', controller: true }] };
    const spec = {
      containers: [{ name: 'c', ports: [{}], resources: { limits: { cpu: 1 } } }],
      volumes: [{ emptyDir: {} }],
      tolerations: [{}],
    };
    const samples = [
      pod({ name: 'p', ...owner }, spec, { conditions: [{}], containerStatuses: [{ name: 'c' }] }),
      { ...controller('Job', { name: 'j' }, {}, spec), status: { conditions: [{ type: 'Failed' }] } },
      controller(
        'StatefulSet',
        { name: 's' },
        { volumeClaimTemplates: [{ metadata: {} }], selector: { matchLabels: {} } },
      ),
      object(
        'example.com/v1',
        'Thing',
        { name: 't' },
        { spec: { sets: [{ name: 'a', replicas: 1, template: { spec } }] } },
      ),
      object('v1', 'ResourceQuota', { name: 'q' }, { spec: { hard: { cpu: 1 }, scopes: [] }, status: { used: {} } }),
      object('v1', 'LimitRange', { name: 'l' }, { spec: { limits: [{ type: 'Pod', max: {} }] } }),
    ];
    const damaged = (value: unknown, turns: number[], junk: unknown): unknown => {
      const keys = typeof value === 'object' && value !== null ? Object.keys(value) : [];
      if (turns.length === 0 || keys.length === 0) return junk;
      const key = keys[turns[0]! % keys.length]!;
      const copy = structuredClone(value) as Record<string, unknown>;
      copy[key] = damaged(copy[key], turns.slice(1), junk);
      return copy;
    };
    const property = fc.property(
      fc.constantFrom(...samples),
      fc.array(fc.nat(), { minLength: 1, maxLength: 7 }),
      fc.jsonValue({ maxDepth: 2 }),
      (sample, turns, junk) => {
        try {
          readObjects([documentOf(damaged(sample, turns, junk), 'fuzz')], []);
        } catch (error) {
          expect(error).toBeInstanceOf(InputError);
        }
      },
    );
    fc.assert(property, { seed: 7, numRuns: 1500 });
  });
});
