import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { InputError } from '../../model/diagnostic.js';
import { highestOf, quantileOf, totalOf } from '../../model/series.js';
import { file, Mi, reply, START, series } from '../../questions/tune/usage/testing/usage.js';
import { readUsage } from './read.js';

function read(...inputs) {
  const notes = { warnings: [], assumptions: [] };
  const { step, pods } = readUsage(inputs, undefined, notes);
  const containers = Object.fromEntries(
    pods.flatMap(({ namespace, name, containers }) =>
      [...containers].map(([container, { cpu, memory, throttled, kills }]) => [
        `${namespace}/${name}/${container}`,
        { cpu: [...cpu.values], memory: [...memory.values], throttled: [...throttled.values], kills },
      ]),
    ),
  );
  return { step, pods, containers, ...notes };
}

const APP = { namespace: 'n', pod: 'p', container: 'app' };
const [CPU, MEMORY] = ['container_cpu_usage_seconds_total', 'container_memory_working_set_bytes'];
const listed = (metric, values) => series(metric, (index) => values[index], values.length, 60);
const saved = (...result) => file('saved.json', reply(result));

describe('a saved reply', () => {
  test('leaves out pause containers and parents, and keeps the pod apart', () => {
    const rows = [
      APP,
      { ...APP, container: 'POD' },
      { ...APP, container: '', image: 'pause' },
      { ...APP, container: '' },
      { id: '/' },
    ];
    const { containers } = read(
      saved(...rows.map((labels, index) => listed({ __name__: MEMORY, ...labels }, [index + 1]))),
    );
    expect(Object.entries(containers).map(([key, { memory }]) => [key, memory])).toEqual([
      ['n/p/app', [1]],
      ['n/p/', [4]],
    ]);
  });

  test('takes rates within a series, across resets, and merges restarts and duplicates by the highest', () => {
    const counter = (more, values) => listed({ __name__: CPU, ...APP, ...more }, values);
    const { containers } = read(
      saved(
        counter({ id: 'old' }, [600, 660, 720, 720, 720]),
        counter({ id: 'old', job: 'twin' }, [600, 660, 720, 720, 720]),
        counter({ id: 'new' }, [undefined, undefined, 0, 120, 30]),
      ),
    );
    expect(containers['n/p/app'].cpu).toEqual([1, 1, 2, 0.5]);
  });

  test('joins a range that was split, in any order, and drops what is no number', () => {
    const part = (values) => saved(listed({ __name__: MEMORY, ...APP }, values));
    const { containers, step } = read(part([undefined, undefined, 3, 'NaN', '+Inf', '6e3']), part([1, 2, 3]));
    expect([step, containers['n/p/app'].memory]).toEqual([60, [1, 2, 3, 6000]]);
  });

  test('counts a kill for a restart with that reason, and none for a reason that only persists', () => {
    const kills = (restarts) =>
      read(
        saved(
          listed({ __name__: MEMORY, ...APP }, [1, 1, 1, 1]),
          listed({ __name__: 'kube_pod_container_status_restarts_total', ...APP }, restarts),
          listed(
            { __name__: 'kube_pod_container_status_last_terminated_reason', reason: 'OOMKilled', ...APP },
            [1, 1, 1, 1],
          ),
        ),
      ).containers['n/p/app'].kills;
    expect([kills([3, 3, 4, 4]), kills([3, 3, 3, 3])]).toEqual([[START + 120], []]);
  });

  test.each([
    ['before its first sample', 'kube_pod_container_status_last_terminated_reason', 1],
    ['for good, as in a Job', 'kube_pod_container_status_terminated_reason', 0],
  ])('counts a kill of a pod that is killed %s', (_, __name__, restarts) => {
    const late = (value) => [undefined, undefined, value, value];
    const { containers } = read(
      saved(
        listed({ __name__: MEMORY, ...APP, pod: 'older' }, [1, 1, 1, 1]),
        listed({ __name__: 'kube_pod_container_status_restarts_total', ...APP }, late(restarts)),
        listed({ __name__, reason: 'OOMKilled', ...APP }, late(1)),
        listed({ __name__, reason: 'Error', ...APP, pod: 'older' }, late(1)),
      ),
    );
    expect([containers['n/p/app'].kills, containers['n/older/app'].kills]).toEqual([[START + 120], []]);
  });

  test('follows owners through a ReplicaSet', () => {
    const { pods } = read(
      saved(
        listed({ __name__: MEMORY, ...APP }, [1]),
        listed({ __name__: 'kube_pod_owner', ...APP, owner_kind: 'ReplicaSet', owner_name: 'rs' }, [1]),
        listed(
          {
            __name__: 'kube_replicaset_owner',
            namespace: 'n',
            replicaset: 'rs',
            owner_kind: 'Deployment',
            owner_name: 'web',
          },
          [1],
        ),
      ),
    );
    expect(pods[0].owner).toEqual({ kind: 'Deployment', name: 'web' });
  });

  test('without a name goes by the file, or says what it assumed', () => {
    const nameless = (name, value) => read(file(name, reply([listed(APP, [value])])));
    expect(nameless('cpu-throttled.json', 0.5).containers['n/p/app']).toMatchObject({ cpu: [], throttled: [0.5] });
    expect(nameless('cpu.json', 0.5).assumptions).toEqual([]);
    expect(nameless('a.json', Mi).assumptions).toEqual([
      'a.json does not say what it measures, and is taken as bytes of memory',
    ]);
  });

  test('refuses what is partial, and reports what is empty', () => {
    const ids = (value) => read(file('cpu.json', value)).warnings.map(({ id }) => id);
    const remark = 'PromQL info: metric might not be a counter';
    const having = (more) => ids(reply([listed(APP, [1])], more));
    expect(() => having({ warnings: [remark, 'a store is down'] })).toThrow(/is partial.*a store is down/);
    expect(() => having({ isPartial: true })).toThrow('is partial');
    expect(having({ warnings: [remark], infos: ['any'], isPartial: false })).toEqual([]);
    expect(ids(reply([]))).toEqual(['usage-empty']);
  });

  test('reads any number as JSON.parse would, however it is laid out', () => {
    const values = fc.array(fc.double({ min: 0, max: 1e15, noNaN: true }).map(Math.abs), { minLength: 1 });
    const holds = (given, indent) => {
      const text = JSON.stringify(
        reply([listed({ __name__: MEMORY, ...APP, note: '"values":[' }, given)]),
        null,
        indent,
      );
      const found = read(file('a.json', text)).containers['n/p/app'].memory;
      expect(found.filter((value, at) => Math.abs(value - given[at]) <= 1e-14 * value)).toHaveLength(given.length);
    };
    fc.assert(fc.property(values, fc.nat(2), holds), { seed: 1 });
  });
});

test('scrapes go by their own times, and a repeated sample counts once', () => {
  const scrape = (seconds, cpu, periods, stopped) => {
    const line = (name, value) =>
      `${name}{container="app",image="a \\"b\\"",namespace="n",pod="p"} ${value} ${1000 * (START + seconds)}`;
    const lines = [
      line(CPU, cpu),
      line(MEMORY, '2e+06'),
      line('container_cpu_cfs_periods_total', periods),
      line('container_cpu_cfs_throttled_periods_total', stopped),
    ];
    return file('scrape', `# TYPE ${CPU} counter\n${lines.join('\n')}\n`);
  };
  expect(read(scrape(0, 10, 0, 0), scrape(0, 10, 0, 0), scrape(50, 20, 500, 125)).containers).toEqual({
    'n/p/app': { cpu: [0.2], memory: [2e6, 2e6], throttled: [0.25], kills: [] },
  });
});

const time = '2026-01-01T00:00:00Z';
const metrics = {
  metadata: { name: 'p', namespace: 'n' },
  timestamp: time,
  containers: [{ name: 'app', usage: { cpu: '250000000n', memory: '65536Ki' } }],
};

test.each([
  ['PodMetrics', { kind: 'PodMetricsList', apiVersion: 'metrics.k8s.io/v1beta1', items: [metrics] }],
  [
    'PodMetrics in YAML',
    'kind: PodMetrics\nmetadata: {name: p, namespace: n}\ncontainers: [{name: app, usage: {cpu: 250m, memory: 64Mi}}]\n'.replace(
      ': n}',
      ': "n"}',
    ),
  ],
  [
    'a summary',
    {
      pods: [
        {
          podRef: metrics.metadata,
          containers: [
            { name: 'app', cpu: { time, usageNanoCores: 25e7 }, memory: { time, workingSetBytes: 64 * Mi } },
            { name: 'new' },
          ],
        },
      ],
    },
  ],
  [
    'kubectl top',
    'NAMESPACE  POD  NAME  CPU(cores)  MEMORY(bytes)  SWAP(bytes)\nn  p  app  250m  64Mi  0Mi\n      ________  ________\n      250m  64Mi  0Mi\n',
  ],
  ['kubectl top without headers', 'n  p  app  250m  64Mi\n'],
])('%s is one sample', (_, content) => {
  expect(read(file('now', content)).containers).toEqual({
    'n/p/app': { cpu: [0.25], memory: [64 * Mi], throttled: [], kills: [] },
  });
});

test.each([
  '\ufeff"Time","{container=""app"", namespace=""n"", pod=""p""}"\r\n1767225600000,1610612736\r\n1767225900000,\r\n1767226200000,1048576\r\n',
  'sep=;\n"Time";"n/p/app"\n2026-01-01 00:00:00;1,5 GiB\n2026-01-01 00:10:00;1 MiB\n',
  'Time\tn - p - app\n2026-01-01 00:10\t1.048576e6\n2026-01-01 00:00\t1610612736\n',
])("Grafana's CSV %#", (text) => {
  expect(read(file('Memory-data.csv', text)).containers['n/p/app'].memory).toEqual([1536 * Mi, Mi]);
});

test('a folder, with gzip', () => {
  const files = {
    kind: (path) => (path === 'd' ? 'folder' : 'file'),
    list: () => ['a.gz'],
    read: () => gzipSync('p 1m 1Mi\n'),
  };
  expect(readUsage(['d'], files, { warnings: [], assumptions: [] }).pods.map(({ name }) => name)).toEqual(['p']);
});

test.each([
  ['a.json', { status: 'error', errorType: 'bad_data', error: 'parse error' }, /server's error.*parse error/],
  ['a.json', JSON.stringify(reply([listed(APP, [1, 2])])).slice(0, -12), /ends in the middle.*\n.*a.json:1:/],
  ['memory.json', reply([listed(APP, [512])]), /512 are not bytes/],
  ['cpu.json', reply([series(APP, (index) => index)]), /like a counter/],
  ['cpu.json', reply([listed({ container: 'app' }, [1])]), /label "pod"/],
  [
    'a.json',
    reply([listed({ __name__: 'container_memory_usage_bytes', ...APP }, [1])]),
    /do not follow from container_memory_usage_bytes/,
  ],
  ['cpu_limits.json', reply([listed(APP, [1])]), /something else than usage/],
  ['a.json', { kind: 'Pod' }, /a Pod is no measurement/],
  ['cpu.csv', 'Time,p\n01/02/2026 10:00,1\n', /not a time.*\n.*cpu.csv:2/],
  ['cpu.csv', 'Time,p\n1767225600000,45%\n', /"45%" is not an amount/],
  ['top', 'NAME  CPU(cores)  CPU(%)  MEMORY(bytes)  MEMORY(%)\n', /usage of nodes/],
  ['top', 'error: Metrics API not available\n', /command that failed/],
  ['scrape', `# TYPE ${CPU} counter\n${CPU}{pod="p`, /not whole\n.*scrape:2/],
])('refuses %s %#', (name, content, message) => {
  expect(() => read(file(name, content))).toThrow(InputError);
  expect(() => read(file(name, content))).toThrow(message);
});

test('quantiles and merges agree with the obvious way', () => {
  const some = fc.array(fc.option(fc.nat(9), { nil: undefined }), { minLength: 1, maxLength: 40 });
  const of = (values) => ({
    times: Float64Array.from(values.flatMap((value, at) => (value === undefined ? [] : at))),
    values: Float64Array.from(values.filter((value) => value !== undefined)),
  });
  const holds = (all, percent) => {
    const columns = Array.from({ length: 40 }, (_, at) => all.flatMap((one) => one[at] ?? [])).filter(
      ({ length }) => length,
    );
    const highest = columns.map((column) => Math.max(...column));
    expect([...highestOf(all.map(of)).values]).toEqual(highest);
    expect([...totalOf(all.map(of)).values]).toEqual(columns.map((column) => column.reduce((a, b) => a + b)));
    expect(quantileOf(of(highest), percent / 100)).toBe(
      highest.toSorted()[Math.ceil((percent / 100) * highest.length) - 1] ?? 0,
    );
  };
  fc.assert(fc.property(fc.array(some, { maxLength: 5 }), fc.integer({ min: 1, max: 100 }), holds), { seed: 1 });
});
