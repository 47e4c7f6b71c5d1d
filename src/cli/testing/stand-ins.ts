/** What the manual's commands talk to: a read-only API server and a Prometheus, both on loopback. */
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { parse } from 'yaml';
import { readGrafana } from '../../input/usage/grafana.js';
import { MEASURE_LABEL } from '../../input/usage/measures.js';

const read = (path) => `${path.endsWith('.gz') ? gunzipSync(readFileSync(path)) : readFileSync(path)}`;
const objectsIn = (...paths) =>
  paths.map((path) => (path.endsWith('.json') ? JSON.parse : parse)(read(path))).flatMap((one) => one.items ?? one);

/** By context. The first is the current one. */
const CLUSTERS = {
  gpu: {
    namespace: 'ml',
    objects: objectsIn('examples/gpu/cluster.yaml'),
    kubelet: { configz: 'examples/gpu/configz.json' },
  },
  prod: {
    objects: objectsIn('fixtures/live/node.json', 'fixtures/live/pods.json', 'fixtures/live/events.json'),
    kubelet: {
      configz: 'fixtures/live/configz.json',
      metrics: 'fixtures/live/metrics.txt.gz',
      'metrics/cadvisor': 'fixtures/live/cadvisor-2.txt.gz',
    },
  },
  captured: {
    objects: objectsIn('fixtures/captures/pinned.pods.json').map((pod) => ({
      ...pod,
      spec: { ...pod.spec, nodeName: 'worker-1' },
    })),
    kubelet: {},
  },
};

const KINDS = { '': ['Pod', 'Node', 'Event'], apps: ['Deployment', 'StatefulSet', 'DaemonSet'] };
const pluralOf = (kind) => `${kind.toLowerCase()}s`;

const discovery = (group) => ({
  apiVersion: 'apidiscovery.k8s.io/v2',
  kind: 'APIGroupDiscoveryList',
  items: [
    {
      metadata: group ? { name: group } : {},
      versions: [
        {
          version: 'v1',
          resources: KINDS[group].map((kind) => ({
            resource: pluralOf(kind),
            singularResource: kind.toLowerCase(),
            shortNames: kind === 'Deployment' ? ['deploy'] : [],
            responseKind: { group, version: 'v1', kind },
            scope: kind === 'Node' ? 'Cluster' : 'Namespaced',
            verbs: ['get', 'list'],
          })),
        },
      ],
    },
  ],
});

const selects = (selector, object) =>
  (selector?.split(',') ?? []).every((term) => {
    const [, path, not, value] = /^([\w.]+)(!?)==?(.*)/.exec(term);
    return ((path.split('.').reduce((part, key) => part?.[key], object) ?? '') === value) === !not;
  });

/** The body and its type, or undefined if there is no such thing. */
function apiReply({ objects, kubelet }, path, selector) {
  const json = (value, more = '') => value && [JSON.stringify(value), `application/json${more}`];
  if (path === '/api' || path === '/apis')
    return json(discovery(path === '/api' ? '' : 'apps'), ';g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList');
  const [, page] = path.split('/proxy/');
  if (page) return kubelet[page] && [read(kubelet[page]), 'text/plain'];
  const [, apiVersion, namespace, plural, name] =
    /^\/apis?\/((?:apps\/)?v1)(?:\/namespaces\/([^/]+))?\/(\w+)(?:\/([^/]+))?$/.exec(path) ?? [];
  const kind = Object.values(KINDS)
    .flat()
    .find((one) => pluralOf(one) === plural);
  const items = objects.filter(
    (one) => one.kind === kind && (!namespace || one.metadata.namespace === namespace) && selects(selector, one),
  );
  if (name) return json(items.find(({ metadata }) => metadata.name === name));
  return json(kind && { apiVersion, kind: `${kind}List`, metadata: {}, items });
}

/** The CPU and memory of examples/usage, whatever the range. */
function prometheusReply(query) {
  const [, measure] = new RegExp(`"${MEASURE_LABEL}", "(cpu|memory)"`).exec(query) ?? [];
  const name = `examples/usage/${measure}.csv`;
  const result = (measure ? readGrafana({ name, text: read(name) }) : []).map(({ labels, times, values }) => ({
    metric: { ...labels, [MEASURE_LABEL]: measure },
    values: times.map((time, index) => [time, `${values[index]}`]),
  }));
  return [JSON.stringify({ status: 'success', data: { resultType: 'matrix', result } }), 'application/json'];
}

const NOT_FOUND = JSON.stringify({
  apiVersion: 'v1',
  kind: 'Status',
  status: 'Failure',
  reason: 'NotFound',
  code: 404,
});

export async function startStandIns() {
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://127.0.0.1');
    // For `get --raw`, an older kubectl drops the path of the server's address.
    const whole = pathname.startsWith('/api/') ? `/${Object.keys(CLUSTERS)[0]}${pathname}` : pathname;
    const [, context, path] = /^\/([^/]*)(.*)/.exec(whole);
    const reply =
      pathname === '/api/v1/query_range'
        ? prometheusReply(new URLSearchParams(await text(request)).get('query'))
        : request.method === 'GET' &&
          CLUSTERS[context] &&
          apiReply(CLUSTERS[context], path, searchParams.get('fieldSelector') || undefined);
    const [body, type] = reply || [NOT_FOUND, 'application/json'];
    response.writeHead(reply ? 200 : 404, { 'Content-Type': type }).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = `127.0.0.1:${server.address().port}`;
  const names = Object.keys(CLUSTERS);
  return {
    address,
    kubeconfig: (current = names[0]) =>
      JSON.stringify({
        'current-context': current,
        clusters: names.map((name) => ({ name, cluster: { server: `http://${address}/${name}` } })),
        contexts: names.map((name) => ({ name, context: { cluster: name, namespace: CLUSTERS[name].namespace } })),
      }),
    stop: () => server.close().closeAllConnections(),
  };
}
