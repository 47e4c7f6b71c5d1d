import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { diff, explain, fit as fitting, render } from '../index.js';
import { scratchFolder } from '../testing/scratch.js';
import { Client } from './client.js';
import { withCluster } from './cluster.js';
import { contextOf } from './kubeconfig.js';
import { proxyFromEnvironment } from './proxy.js';

function saved(content, folder = scratchFolder()) {
  const path = join(folder, 'config');
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
  return path;
}

const configOf = (cluster, user = {}) => ({
  'current-context': 'c',
  clusters: [{ name: 'c', cluster }],
  users: [{ name: 'u', user }],
  contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
});

async function serving(handle) {
  const server = createServer(handle).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(server, { url: `http://127.0.0.1:${server.address().port}` });
}

/** Each reply is `[status, body, headers]`, or a function of the response. The last one repeats. */
async function scripted(replies, timeout = 30) {
  const requests = [];
  const { url } = await serving((request, response) => {
    const reply = replies[Math.min(requests.push(request), replies.length) - 1];
    if (typeof reply === 'function') return reply(response);
    const [status, body = '', headers] = reply;
    response.writeHead(status, headers).end(body.constructor === Object ? JSON.stringify(body) : body);
  });
  const client = new Client(
    contextOf({ kubeconfig: saved(configOf({ server: `${url.replace('http://', '')}/k8s/` }, { token: 't0ken' })) }),
    timeout,
  );
  onTestFinished(() => client.close());
  return { requests, list: () => client.list('/api/v1/pods', undefined, (items) => items) };
}

const page = (items, next) => [200, { items, metadata: { continue: next } }];
const NOW = { 'Retry-After': '0' };

test.each([
  ['empty and null pages', [page([], 'a'), page([1], 'b'), page(null, 'c'), page([2], '')]],
  ['an expired token', [page([9], 'a'), [410, { metadata: { continue: 'rest' } }], page([1], 'a'), page([2])]],
  ['a busy server', [[429, 'Too many requests', NOW], page([1], 'a'), [500, '', NOW], [503], page([2])]],
  ['a dropped connection', [(response) => response.destroy(), page([1, 2])]],
  ['a reply that is cut short', [(response) => response.write('{"items":[', () => response.destroy()), page([1, 2])]],
  ['gzip', [[200, gzipSync('{"items":[1,2]}'), { 'Content-Encoding': 'gzip' }]]],
])('a list is whole despite %s', async (_, replies) => {
  expect(await (await scripted(replies)).list()).toEqual([1, 2]);
});

test('a request keeps the path of the server, escapes its token, and sends no credential in the clear', async () => {
  const { list, requests } = await scripted([page([], 'a+b/='), page([])]);
  await list();
  const { method, url, headers } = requests[1];
  expect([method, url, headers.authorization]).toEqual([
    'GET',
    '/k8s/api/v1/pods?limit=500&continue=a%2Bb%2F%3D',
    undefined,
  ]);
});

test('it waits as long as Retry-After says', async () => {
  const { list } = await scripted([[429, '', { 'Retry-After': '1' }], page([])]);
  const start = performance.now();
  await list();
  expect(performance.now() - start).toBeGreaterThan(900);
});

test.each([
  ['the reply is empty', [[200]], 1],
  ['the reply is not a JSON object', [[200, '<html>Sign in</html>']], 1],
  ['the reply is not a list', [[200, {}]], 1],
  ['its pages go in a circle', [page([1], 'a')], 2],
  ['429 Too Many Requests', [[429, '', NOW]], 6],
  ['429 Too Many Requests', [[429, '', { 'Retry-After': '86400' }]], 1],
  ['410 Gone', [page([], 'a'), [410], page([], 'b'), [410], page([], 'c'), [410]], 6],
  ['302 Found', [[302, '', { Location: '/api/v1/secrets' }]], 1],
  ['500 Internal Server Error: a [2J b', [[500, { message: 'a\x1b[2J\nb' }]], 1],
])('it gives up with "%s"', async (message, replies, count) => {
  const { list, requests } = await scripted(replies);
  await expect(list()).rejects.toThrow(message);
  expect(requests).toHaveLength(count);
});

test('a reply that never ends times out', async () => {
  await expect((await scripted([(response) => response.write('{')], 1)).list()).rejects.toThrow('no answer within 1s');
});

test('proxy-url is used', async () => {
  const proxy = await serving(() => {});
  const asked = once(proxy, 'connect');
  proxy.on('connect', (_, socket) => socket.end('HTTP/1.1 403 Forbidden\r\n\r\n'));
  const cluster = { server: proxy.url.replace('http', 'https'), 'proxy-url': proxy.url.replace('//', '//me:pa55@') };
  const error = await withCluster('fit', {}, { kubeconfig: saved(configOf(cluster)) }).catch((thrown) => thrown);
  expect([(await asked)[0].method, error.message]).toEqual([
    'CONNECT',
    expect.stringMatching(/^cannot reach(?!.*pa55)/s),
  ]);
});

test.each([
  ['https://api.example.com', '', true],
  ['https://api.example.com', 'other.org, example.com', false],
  ['https://example.com', '.example.com', true],
  ['https://notexample.com', 'example.com', true],
  ['https://api.example.com:6443', 'api.example.com:443', true],
  ['https://api.example.com:6443', 'api.example.com:6443', false],
  ['https://192.0.2.7', '192.0.2.0/24', false],
  ['https://192.0.2.7', '192.0.3.0/24,192.0.2.0/99', true],
  ['https://[2001:db8::1]', '2001:db8::/32', false],
  ['https://api.example.com', '*', false],
  ['https://127.0.0.2', '', false],
  ['http://api.example.com', '', false],
])('%s with NO_PROXY=%s', (server, NO_PROXY, isProxied) => {
  expect(proxyFromEnvironment(new URL(server), { HTTPS_PROXY: 'p:1', NO_PROXY })).toBe(
    isProxied ? 'http://p:1' : undefined,
  );
});

test('of several kubeconfigs the first wins, and paths are relative to their own', () => {
  const folder = join(scratchFolder(), 'second');
  mkdirSync(folder);
  const first = saved({
    contexts: [{ name: 'c', context: { cluster: 'c', user: 'u', namespace: 'shop' } }],
    users: null,
  });
  const second = saved(configOf({ server: 'https://127.0.0.1:1' }, { tokenFile: 'token' }), folder);
  vi.stubEnv('KUBECONFIG', [join(folder, 'none'), first, second].join(delimiter));
  onTestFinished(() => vi.unstubAllEnvs());
  const { namespace, server, user } = contextOf({});
  expect([namespace, server.href, user.tokenFile]).toEqual(['shop', 'https://127.0.0.1:1/', join(folder, 'token')]);
  expect(() => contextOf({ context: 'd' })).toThrow('the kubeconfig has no context "d"');
});

test.each([
  ['is not YAML', 'users:\n- user: {token: "s3cret\n  x: ['],
  ['is not a kubeconfig', 's3cret'],
  ['gives no token', { command: 'echo', args: ['s3cret'] }],
  ['gives no token', { command: 'echo', args: ['{"status":{"clientKeyData":"s3cret"}}'] }],
  ['ended with status 1', { command: 'sh', args: ['-c', 'echo s3cret >&2; read answer'] }],
  ['Get it from us', { command: './absent', installHint: 'Get it from us' }],
  ['cannot be run', { command: 'echo', args: ['s3cret\0'] }],
])('a login that fails with "%s" shows no token', async (message, stated) => {
  const { url } = await serving(() => {});
  const kubeconfig = saved(
    stated.command ? configOf({ server: url.replace('http', 'https') }, { exec: stated }) : stated,
  );
  const error = await withCluster('explain', {}, { kubeconfig }).catch((thrown) => thrown);
  expect(error).toMatchObject({ name: 'InputError', message: expect.stringContaining(message) });
  expect(error.message).not.toContain('s3cret');
});

/** A cluster of one node, with these replies by path. Any other list is empty. */
async function clusterOf(replies) {
  const amounts = { cpu: '8', memory: '16Gi', pods: '110' };
  const node = { metadata: { name: 'n' }, status: { capacity: amounts, allocatable: amounts } };
  const all = { '/api/v1/nodes': { items: [node] }, '/api/v1/nodes/n': node, ...replies };
  const { url } = await serving(({ url: asked }, response) => {
    const [path] = asked.split('?');
    if (typeof all[path] === 'function') return all[path](response);
    response
      .writeHead(all[path] ? 200 : path.includes('/proxy/') ? 503 : path.includes('/pods/') ? 404 : 200)
      .end(JSON.stringify(all[path] ?? { items: [] }));
  });
  return { kubeconfig: saved(configOf({ server: url })) };
}

test.each([{ node: '../secrets' }, { namespace: 'a/secrets' }, { node: 'a,b=c' }])('%o is no name', async (options) => {
  await expect(withCluster('render', options, await clusterOf({}))).rejects.toThrow('is not the name of');
});

describe('discovery', () => {
  const pod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'p' },
    spec: { containers: [{ name: 'c', image: 'i' }] },
  };
  const manifests = [{ name: 'pod.json', text: JSON.stringify(pod) }];
  const fitOf = async (replies) => fitting(await withCluster('fit', { manifests }, await clusterOf(replies)));
  const down = (response) => response.writeHead(500).end();
  const stale = (name) => ({ items: [{ metadata: { name }, versions: [{ version: 'v1', freshness: 'Stale' }] }] });

  test('that fails once gives no yes without the quotas', async () => {
    let asked = 0;
    const { fits, warnings } = await fitOf({
      '/api': (response) => (asked++ ? response.end('{"items":[]}') : down(response)),
    });
    expect([fits, warnings.map(({ id }) => id)]).toEqual([false, expect.arrayContaining(['cluster-unread'])]);
  });

  test('of an aggregated API that is down matters if it has workloads', async () => {
    expect((await fitOf({ '/apis': stale('metrics.k8s.io') })).fits).toBe(true);
    const path = '/apis/apps.openshift.io/v1/namespaces/default/deploymentconfigs';
    expect((await fitOf({ '/apis': stale('apps.openshift.io'), [path]: down })).fits).toBe(false);
  });
});

describe('without /configz', () => {
  const nodeOf = (name) => ({
    metadata: { name, labels: { 'kubernetes.io/hostname': name } },
    status: {
      capacity: { cpu: '32', memory: '64Gi', pods: '110' },
      allocatable: { cpu: '31', memory: '62Gi', pods: '110' },
    },
  });
  const nodes = (count) => ({
    '/api/v1/nodes': { items: Array.from({ length: count }, (_, index) => nodeOf(index ? `n${index}` : 'n')) },
    '/api/v1/nodes/n': nodeOf('n'),
  });
  const answering = (name, kubeletconfig = { maxPods: 110 }) => ({
    [`/api/v1/nodes/${name}/proxy/configz`]: { kubeletconfig },
  });
  const asking = (cpu, requests) => {
    const containers = [{ name: 'app', image: 'i', resources: { requests, limits: { cpu, memory: '1Gi' } } }];
    const text = JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'new' }, spec: { containers } });
    return { manifests: [{ name: 'app.json', text }] };
  };

  test.each([
    ['render', 1, render],
    ['fit', 1, fitting],
    ['fit', 21, fitting],
  ])('%s on %d nodes is undecided only where the settings decide', async (question, count, ask) => {
    const connection = await clusterOf(nodes(count));
    const fate = async (options) => ask(await withCluster(question, options, connection)).pods[0];
    const wide = await fate(asking('20'));
    expect([wide.outcome, JSON.stringify(wide)]).toEqual(['undecided', expect.stringContaining('proxy/configz')]);
    expect(JSON.stringify(await fate(asking('3')))).toMatch(/undecided.*full-pcpus-only/);
    for (const options of [asking('2'), asking('20', { cpu: '19' }), { ...asking('20'), kubelet: ['memory-qos'] }])
      expect((await fate(options)).outcome).toMatch(/admitted|placed/);
  });

  test('nor do new nodes or a pool beside them settle it', async () => {
    const connection = await clusterOf(nodes(2));
    const spec = { count: 1, machine: 'sockets=1,cores=2,memory=8Gi' };
    const text = JSON.stringify({ apiVersion: 'cgplan/v1', kind: 'NodePool', metadata: { name: 'small' }, spec });
    for (const [cpu, outcome] of [
      ['20', 'undecided'],
      ['4', 'placed'],
    ]) {
      const { manifests } = asking(cpu);
      for (const options of [
        { manifests, nodes: 1, machine: [spec.machine] },
        { manifests: [...manifests, { name: 'pool.json', text }] },
      ])
        expect(fitting(await withCluster('fit', options, connection)).pods[0].outcome).toBe(outcome);
    }
  });

  test('explain is no yes either', async () => {
    const connection = await clusterOf(nodes(1));
    const isYes = async (cpu) => explain(await withCluster('explain', { ...asking(cpu), pod: 'new' }, connection)).ok;
    expect([await isYes('2'), await isYes('20')]).toEqual([true, false]);
  });

  test('an upgrade does not promise that the kubelet starts', async () => {
    const options = await withCluster('diff', { to: { kubernetes: '1.37' } }, await clusterOf(nodes(1)));
    expect(diff(options)).toMatchObject({
      same: false,
      start: { dependsOn: [{ fact: 'how the kubelet is configured' }] },
    });
  });

  test('is not the case of a kubelet that answers', async () => {
    const connection = await clusterOf({ ...nodes(2), ...answering('n'), ...answering('n1') });
    expect(fitting(await withCluster('fit', asking('20'), connection)).fits).toBe(true);
  });

  test('nor does an option make fit forget what kubelets answer', async () => {
    const settings = { cpuManagerPolicy: 'static', cpuManagerPolicyOptions: { 'full-pcpus-only': 'true' } };
    const connection = await clusterOf({ ...nodes(2), ...answering('n', settings), ...answering('n1', settings) });
    const fits = async (cpu) =>
      fitting(await withCluster('fit', { ...asking(cpu), kubelet: ['memory-qos'] }, connection)).fits;
    expect([await fits('2'), await fits('3')]).toEqual([true, false]);
  });
});

test('one object that cannot be read leaves the answer undecided', async () => {
  const items = [{ metadata: { name: 'odd', namespace: 'default' }, spec: { nodeName: 'n', containers: 5 } }];
  const connection = await clusterOf({ '/api/v1/pods': { items }, '/api/v1/namespaces/default/pods': { items } });
  expect(fitting(await withCluster('fit', {}, connection))).toMatchObject({
    fits: false,
    unknownPods: [{ name: 'Pod default/odd' }],
  });
  expect(explain(await withCluster('explain', {}, connection)).ok).toBe(false);
});

test("a NodeResourceTopology gives the node's NUMA nodes", async () => {
  const resources = [
    {
      resource: 'noderesourcetopologies',
      responseKind: { kind: 'NodeResourceTopology' },
      scope: 'Cluster',
      verbs: ['list'],
    },
  ];
  const zones = [0, 1, 2, 3].map((id) => ({
    name: `node-${id}`,
    type: 'Node',
    resources: [{ name: 'cpu', capacity: '2', allocatable: id ? '2' : '1' }],
  }));
  const connection = await clusterOf({
    '/apis': {
      items: [{ metadata: { name: 'topology.node.k8s.io' }, versions: [{ version: 'v1alpha2', resources }] }],
    },
    '/apis/topology.node.k8s.io/v1alpha2/noderesourcetopologies/n': { kind: 'NodeResourceTopology', zones },
  });
  expect(render(await withCluster('render', {}, connection)).node.numaNodes).toBe(4);
});
