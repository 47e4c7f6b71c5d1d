import { execFile } from 'node:child_process';
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { load } from 'js-yaml';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import {
  diff,
  explain,
  formatExplanation,
  formatFit,
  formatRendering,
  fit as placing,
  render,
  tune,
} from '../index.js';
import { CLUSTER_OBJECT_KINDS } from '../input/manifests/cluster-objects.js';
import { lacks } from '../testing/programs.js';
import { captureCluster, withCluster } from './cluster.js';
import { freePort, startApiServer, tokenOf } from './testing/api-server.js';

const sample = (name) => JSON.parse(readFileSync(`fixtures/live/${name}.json`, 'utf8'));
const ROLE = load(/```yaml\n(.*?)```/s.exec(readFileSync('docs/cluster.md', 'utf8'))[1]);
const without = (...names) =>
  ROLE.rules
    .map((rule) => ({ ...rule, resources: rule.resources.filter((name) => !names.includes(name)) }))
    .filter(({ resources }) => resources.length > 0);
const RULES = {
  reader: ROLE.rules,
  certified: ROLE.rules,
  'no-proxy': without('nodes/proxy'),
  'no-quotas': without('resourcequotas'),
  'no-volumes': without('persistentvolumes'),
  tenant: without('nodes/proxy', 'pods'),
};
const BULK = 520;

const container = (cpu) => ({
  name: 'app',
  image: 'app',
  resources: { requests: { cpu }, limits: { memory: '32Mi' } },
});
const podOf = (name, cpu, spec = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name },
  spec: { containers: [container(cpu)], ...spec },
});
const manifest = (...objects) => [{ name: 'app.json', text: JSON.stringify(objects) }];

describe.skipIf(lacks('etcd', 'kube-apiserver', 'kubectl', 'openssl'))('a real API server', () => {
  let api;
  let kubeconfig;

  async function seed(path, { metadata, status, ...object }) {
    const { name, labels, annotations, ownerReferences } = metadata;
    await api.admin('POST', path, { ...object, metadata: { name, labels, annotations, ownerReferences } });
    if (status) await api.admin('PATCH', `${path}/${name}/status`, { status });
  }

  async function grant(name, rules, namespace) {
    const rbac = '/apis/rbac.authorization.k8s.io/v1';
    const role = { kind: 'ClusterRole', name: `${name}${namespace ?? ''}` };
    await seed(`${rbac}/clusterroles`, { metadata: role, rules });
    const path = namespace ? `${rbac}/namespaces/${namespace}/rolebindings` : `${rbac}/clusterrolebindings`;
    await seed(path, { metadata: { name }, roleRef: role, subjects: [{ kind: 'User', name }] });
  }

  beforeAll(async () => {
    api = await startApiServer(Object.keys(RULES));
    for (const [name, rules] of Object.entries(RULES)) await grant(name, rules);
    await grant('tenant', ROLE.rules.slice(0, 1), 'default');
    for (const name of ['shop', 'bulk', 'empty']) await seed('/api/v1/namespaces', { metadata: { name } });
    const node = sample('node');
    node.status.addresses = [{ type: 'InternalIP', address: '127.0.0.1' }];
    await seed('/api/v1/nodes', node);
    for (const pod of sample('pods').items) {
      pod.spec.containers[0].env = [{ name: 'PASSWORD', value: 'hunter2' }];
      await seed(`/api/v1/namespaces/${pod.metadata.namespace}/pods`, pod);
    }
    for (const { involvedObject, ...event } of sample('events').items) {
      const own = { ...event, involvedObject: { ...involvedObject, uid: undefined } };
      await seed(`/api/v1/namespaces/${event.metadata.namespace}/events`, own);
    }
    const hard = { 'requests.cpu': '100m' };
    await seed('/api/v1/namespaces/shop/resourcequotas', {
      metadata: { name: 'small' },
      spec: { hard },
      status: { hard, used: { 'requests.cpu': '0' } },
    });
    await seed('/api/v1/namespaces/default/secrets', { metadata: { name: 'key' }, stringData: { key: 'hunter2' } });

    // An aggregated API that is down: there is no such Service.
    await seed('/apis/apiregistration.k8s.io/v1/apiservices', {
      metadata: { name: 'v1beta1.metrics.k8s.io' },
      spec: {
        group: 'metrics.k8s.io',
        version: 'v1beta1',
        service: { namespace: 'empty', name: 'gone' },
        groupPriorityMinimum: 100,
        versionPriority: 100,
      },
    });

    kubeconfig = join(api.cwd, 'kubeconfig');
    symlinkSync(resolve('bin/kubectl-cgplan.cjs'), join(api.cwd, 'kubectl-cgplan'));
    const credential = JSON.stringify({ kind: 'ExecCredential', status: { token: tokenOf('reader') } });
    writeFileSync(join(api.cwd, 'login'), `#!/bin/sh\n[ -n "$KUBERNETES_EXEC_INFO" ] && echo '${credential}'\n`, {
      mode: 0o755,
    });
    const users = {
      ...Object.fromEntries([...Object.keys(RULES), 'stranger'].map((name) => [name, { token: tokenOf(name) }])),
      certified: { 'client-certificate': 'own.crt', 'client-key': 'own.key' },
      plugged: { exec: { apiVersion: 'client.authentication.k8s.io/v1beta1', command: './login' } },
    };
    const servers = { front: api.url, direct: api.direct, down: `https://127.0.0.1:${await freePort()}` };
    const contexts = {
      ...Object.fromEntries(Object.keys(users).map((user) => [user, { user, cluster: 'front' }])),
      certified: { user: 'certified', cluster: 'direct' },
      shop: { user: 'reader', cluster: 'front', namespace: 'shop' },
      down: { user: 'reader', cluster: 'down' },
    };
    const listed = (key, all) => Object.entries(all).map(([name, value]) => ({ name, [key]: value }));
    const clusters = Object.entries(servers).map(([name, server]) => ({
      name,
      cluster: { server, 'certificate-authority': 'own.crt' },
    }));
    writeFileSync(
      kubeconfig,
      JSON.stringify({
        'current-context': 'reader',
        clusters,
        users: listed('user', users),
        contexts: listed('context', contexts),
      }),
    );
  }, 240_000);

  afterAll(() => api?.stop());

  const run = (program, ...args) =>
    new Promise((done) => {
      const env = { PATH: `${api.cwd}${delimiter}${process.env.PATH}`, HOME: api.cwd, KUBECONFIG: kubeconfig };
      const finish = (error, stdout, stderr) => done({ status: error?.code ?? 0, stdout, stderr });
      execFile(program, args, { cwd: api.cwd, env, maxBuffer: 2 ** 26 }, finish).stdin.end();
    });
  const kubectl = (...args) => run('kubectl', 'cgplan', ...args);
  const live = (question, options, context = 'reader') => withCluster(question, options, { kubeconfig, context });
  async function requestsOf(act) {
    api.front.seen.length = 0;
    return [await act(), [...api.front.seen]];
  }

  test("the plugin explains one pod from its node and that node's pods", async () => {
    const [{ status, stdout, stderr }, seen] = await requestsOf(() => kubectl('explain', '--pod', 'leaky'));
    expect({ status, stderr }).toEqual({ status: 1, stderr: '' });
    expect(stdout).toMatch(/OOM.*48Mi/s);
    expect(seen.map((line) => line.slice(4).replace('limit=500&fieldSelector=', '')).sort()).toEqual([
      '/api',
      '/api/v1/namespaces/default/events?involvedObject.kind=Node,involvedObject.name=localhost',
      '/api/v1/namespaces/default/events?involvedObject.kind=Pod,involvedObject.name=leaky',
      '/api/v1/namespaces/default/pods/leaky',
      '/api/v1/nodes/localhost',
      '/api/v1/nodes/localhost/proxy/configz',
      '/api/v1/nodes/localhost/proxy/metrics',
      '/api/v1/nodes/localhost/proxy/metrics/cadvisor',
      '/api/v1/pods?spec.nodeName=localhost',
      '/apis',
    ]);
  });

  test('nothing is contacted unless it is asked for', async () => {
    const [{ status }, seen] = await requestsOf(() => run(process.execPath, resolve('bin/cgplan.cjs'), 'render'));
    expect([status, seen]).toEqual([0, []]);
  });

  test("the namespace is the context's, or as -n and -A say", async () => {
    const listing = async (options, context) => explain(await live('explain', options, context)).listing;
    const own = await listing({});
    expect(Object.fromEntries(own.troubled.map(({ pods, state }) => [pods[0], state]))).toEqual({
      'default/too-wide': 'rejected',
      'default/waiting': 'pending',
      'default/leaky': 'oom-killed',
      'default/scratch': 'evicted',
      'default/busy': 'throttled',
    });
    expect([own.pods, (await listing({ namespace: 'kube-system' })).pods]).toEqual([8, 2]);
    await expect(listing({}, 'shop')).rejects.toThrow('there is no pod in the namespace "shop"');
    await expect(live('explain', { pod: 'old' })).rejects.toThrow('no pod matches "old" in the namespace');
    await expect(live('explain', { pod: 'agent' })).rejects.toThrow(
      'no pod matches "agent" in the namespace "default"',
    );
    expect(explain(await live('explain', { pod: 'kube-system/agent' })).happened.pod).toBe('kube-system/agent-gm9wm');
  });

  test('a namespace takes no pod off the node', async () => {
    const { pods } = render(await live('render', { namespace: 'shop', manifests: manifest(podOf('new', '50m')) }));
    expect(pods.map(({ name }) => name)).toEqual(
      expect.arrayContaining(['shop/new', 'default/db', 'kube-system/agent-gm9wm']),
    );
  });

  test('a snapshot gives the same answers offline, and holds no secret', async () => {
    const { status, stdout: text, stderr } = await kubectl('capture');
    expect([status, stderr]).toEqual([0, '']);
    expect(text).not.toMatch(/hunter2|s3cret|127\.0\.0\.1|managedFields/);
    expect(JSON.parse(text.split('\n')[0]).unread).toEqual([]);
    const usage = ['fixtures/live/stats-summary.json'];
    const brief = (result) =>
      JSON.stringify(result, (key, value) =>
        ['line', 'skipped'].includes(key) ? undefined : typeof value === 'bigint' ? `${value}` : value,
      );
    for (const [ask, options] of [
      ...['too-wide', 'waiting', 'busy', 'web', undefined].map((pod) => [explain, { pod }]),
      [render, { node: 'localhost' }],
      [diff, { pod: ['db'], to: { set: ['cpuCFSQuota=false'] } }],
      [placing, { manifests: manifest(podOf('new', '50m')) }],
      [tune, { usage }],
    ]) {
      const offline = ask({ ...options, manifests: [{ name: '<cluster>', text }, ...(options.manifests ?? [])] });
      expect(
        JSON.parse(brief(ask(await live(ask.name.replace(/\d+$/, ''), options)))),
        JSON.stringify(options),
      ).toEqual(JSON.parse(brief(offline)));
    }
  });

  test('a snapshot asks for every kind that is read and served, and the documented role allows it', async () => {
    const [, seen] = await requestsOf(() => captureCluster({}, { kubeconfig }));
    const absent = [
      'NetworkAttachmentDefinition',
      'SriovNetwork',
      'PerformanceProfile',
      'Infrastructure',
      'DeviceTaintRule',
    ];
    const unasked = [...CLUSTER_OBJECT_KINDS, 'HorizontalPodAutoscaler', 'StatefulSet'].filter(
      (kind) =>
        !absent.includes(kind) &&
        !seen.some((line) => line.startsWith('200') && line.includes(`/${kind.toLowerCase().slice(0, -1)}`)),
    );
    expect(unasked).toEqual([]);
    expect(seen.filter((line) => line.startsWith('403'))).toEqual([]);
  });

  test('without nodes/proxy the rest answers, and the missing fact is named', async () => {
    const { status, stdout, stderr } = await kubectl('explain', '--pod', 'busy', '--context', 'no-proxy');
    expect(status).toBe(0);
    expect(stdout).toContain('whether its CPU limit throttles it');
    expect(stderr).toMatch(/nodes\/proxy: 403 Forbidden \[kubelet-unread\]/);
  });

  test("fit goes by the namespace's quota, and is never sure without it", async () => {
    const fitting = async (cpu, context) =>
      placing(await live('fit', { namespace: 'shop', manifests: manifest(podOf('new', cpu)) }, context));
    expect((await fitting('50m')).fits).toBe(true);
    expect(formatFit(await fitting('200m'))).toContain('exceeded quota: small');
    writeFileSync(join(api.cwd, 'app.json'), JSON.stringify(podOf('new', '200m')));
    const { status, stdout } = await kubectl('fit', 'app.json', '-n', 'shop', '--context', 'no-quotas');
    expect([status, stdout.split('\n')[0]]).toEqual([
      1,
      "Undecided: the cluster's snapshot lacks resourcequotas in shop.",
    ]);
    expect(placing(await live('fit', {}, 'tenant')).unknownPods).toMatchObject([{ name: 'pods of all namespaces' }]);
  });

  test('a snapshot is not sure of a namespace that it was not taken for', async () => {
    const snapshot = { name: 'snapshot', text: await captureCluster({ namespace: 'empty' }, { kubeconfig }) };
    const fits = (namespace) => placing({ namespace, manifests: [...manifest(podOf('new', '200m')), snapshot] }).fits;
    expect([fits(undefined), fits('shop')]).toEqual([true, false]);
  });

  test('volumes are fetched only for a pod that has one', async () => {
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
    const lacks = async (spec) =>
      placing(await live('fit', { namespace: 'empty', manifests: manifest(podOf('new', '50m', spec)) }, 'no-volumes'))
        .unknownPods;
    expect(await lacks({})).toBeUndefined();
    expect(await lacks({ volumes })).toMatchObject([{ name: 'persistentvolumes', why: '403 Forbidden' }]);
  });

  test("one who sees only a namespace's pods gets statuses, and no verdict on the node", async () => {
    const text = formatExplanation(explain(await live('explain', { pod: 'too-wide' }, 'tenant')));
    expect(text).toMatch(/TopologyAffinityError.*the node's other pods/s);
    const rendering = render(
      await live('render', { node: 'localhost', manifests: manifest(podOf('new', '50m')) }, 'tenant'),
    );
    expect([rendering.ok, formatRendering(rendering)]).toEqual([
      false,
      expect.stringContaining('lacks pods of all namespaces'),
    ]);
    await expect(live('explain', { namespace: 'shop' }, 'tenant')).rejects.toThrow(
      'cannot read /api/v1/namespaces/shop/pods: 403',
    );
  });

  test.each(['certified', 'plugged'])('the %s user logs in', async (context) => {
    expect(explain(await live('explain', { pod: 'scratch' }, context)).happened.findings[0].state).toBe('evicted');
  });

  test.each([
    ['stranger', /does not accept your credentials \(401/],
    ['down', /cannot reach https:\/\/127.0.0.1:\d+: connect ECONNREFUSED/],
  ])('the context %s gets a message, and no token', async (context, message) => {
    const { status, stdout, stderr } = await kubectl('explain', '--context', context);
    expect([status, stdout, stderr]).toEqual([2, '', expect.stringMatching(message)]);
    expect(stderr).not.toMatch(/s3cret|\n +at /);
  });

  test('a long list comes in pages, and starts over when its token expires', async () => {
    // Their node is gone, which the next test's fit must bear.
    const done = { ...podOf('', '1m', { nodeName: 'gone' }), metadata: { generateName: 'bulk-' } };
    done.spec.containers[0].resources = {};
    await Promise.all(Array.from({ length: BULK }, () => api.admin('POST', '/api/v1/namespaces/bulk/pods', done)));
    api.front.before = async (url) => {
      if (!url.includes('continue=')) return;
      api.front.before = undefined;
      await api.compact();
    };
    const [{ stdout }, seen] = await requestsOf(() => kubectl('explain', '-A', '-o', 'json'));
    expect(JSON.parse(stdout).listing.pods).toBe(BULK + 10);
    const pages = seen.filter((line) => /\/api\/v1\/pods\?limit=500($|&continue)/.test(line));
    expect(pages.map((line) => line.slice(0, 3))).toEqual(['200', '410', '200', '200']);
  });

  test("in a cluster of several nodes, fit hears each node's kubelet", async () => {
    const { status } = sample('node');
    const metadata = { name: 'second', labels: { 'kubernetes.io/hostname': 'second' } };
    const addresses = [{ type: 'InternalIP', address: '127.0.0.1' }];
    await seed('/api/v1/nodes', { metadata, spec: { unschedulable: true }, status: { ...status, addresses } });
    const resources = { limits: { cpu: '1', memory: '1700Mi' } };
    const wide = podOf('wide', '1', { containers: [{ name: 'app', image: 'app', resources }] });
    const outcomeFor = async (context) =>
      placing(await live('fit', { namespace: 'empty', manifests: manifest(wide) }, context));
    const [heard, unheard] = [await outcomeFor('reader'), await outcomeFor('no-proxy')];
    const defaulted = ({ assumptions }) => assumptions.filter((text) => text.includes('default kubelet')).join();
    expect([heard, unheard].map((one) => /^for (\w+)/.exec(defaulted(one))?.[1])).toEqual(['second', 'localhost']);
    await expect(live('render', {})).rejects.toThrow(
      /the cluster has 2 nodes.*--node: localhost and second|--node: localhost, second/s,
    );
    await expect(live('render', { node: 'secnd' })).rejects.toThrow('Did you mean "second"?');
  });

  test('the audit log shows only reads, and no Secret or ConfigMap', () => {
    const events = api.audit().filter(({ userAgent }) => userAgent === 'cgplan');
    expect(events.length).toBeGreaterThan(100);
    expect([...new Set(events.map(({ verb }) => verb))].sort()).toEqual(['get', 'list']);
    expect(events.filter(({ requestURI }) => /secret|configmap/.test(requestURI))).toEqual([]);
  });
});
