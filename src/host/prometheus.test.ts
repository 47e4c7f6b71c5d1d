import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { BIN, ENV } from '../cli/testing/cgplan.js';
import { fetchUsage, tune } from '../index.js';
import {
  container,
  deployment,
  Mi,
  manifests,
  reply,
  START,
  series,
  WEB,
} from '../questions/tune/usage/testing/usage.js';
import { lacks } from '../testing/programs.js';
import { scratchFolder } from '../testing/scratch.js';
import { startPrometheus } from './testing/prometheus.js';

const APP = manifests(deployment('web', [container('app', { cpu: '4', memory: '1Gi' }, { memory: '2Gi' })]));
const ask = async (options) => tune(await fetchUsage({ manifests: APP, ...options }));

describe.skipIf(lacks('prometheus'))('a real Prometheus', { timeout: 60_000 }, () => {
  // Eight days, scraped every 20 s. The pod has a name that only its owners explain.
  const SCRAPES = 8 * 4320 + 1;
  const labels = { namespace: 'prod', pod: 'web-renamed', container: 'app' };
  const metric = (__name__, of, more) => series({ __name__, ...labels, ...more }, of, SCRAPES, 20);
  const owned = { owner_is_controller: 'true' };
  const SERIES = () => [
    metric('container_cpu_usage_seconds_total', (index) => 10 * (index % 20_000)),
    metric('container_cpu_usage_seconds_total', (index) => 500 * index, { container: 'POD' }),
    metric('container_memory_working_set_bytes', (index) => (index === 34_000 ? 3000 : 1000) * Mi),
    metric('container_cpu_cfs_periods_total', (index) => 200 * index),
    metric('container_cpu_cfs_throttled_periods_total', (index) => 4 * index),
    metric('kube_pod_container_status_restarts_total', (index) => Number(index >= 20_000)),
    metric('kube_pod_container_status_last_terminated_reason', (index) => (index >= 20_000 ? 1 : undefined), {
      reason: 'OOMKilled',
    }),
    metric('kube_pod_owner', 1, { ...owned, owner_kind: 'ReplicaSet', owner_name: 'web-1' }),
    metric('kube_replicaset_owner', 1, { ...owned, replicaset: 'web-1', owner_kind: 'Deployment', owner_name: 'web' }),
  ];
  const period = { since: '8d', step: '1m', until: '2026-01-09' };
  let server;
  beforeAll(async () => {
    server = await startPrometheus(SERIES());
  }, 120_000);
  afterAll(() => server?.stop());

  test('gives a range past 11,000 points, with a peak between the steps', async () => {
    const [{ requests, limits, measured }] = (await ask({ usage: [server.url], ...period })).workloads[0].containers;
    expect([measured.memory.samples, measured.oomKills]).toEqual([11_521, 1]);
    expect(measured.throttledShare).toBeCloseTo(0.02);
    expect([requests, limits]).toEqual([{ cpu: '615m', memory: '1132Mi' }, { memory: '3364Mi' }]);
  });

  test('gives no size when a store that it reads from is down', async () => {
    const remote = `remote_read: [{url: "${server.url}/gone", read_recent: true}]`;
    const partial = await startPrometheus(SERIES().slice(0, 3), [], remote);
    onTestFinished(partial.stop);
    await expect(ask({ usage: [partial.url], ...period })).rejects.toThrow(/is partial.*404/);
  });

  test('gives an empty reply', async () => {
    await expect(ask({ usage: [server.url], until: '2025-06-01' })).rejects.toThrow('there is no usage to go by');
  });

  test('gives errors, and its limit on samples is met by halving the range', async () => {
    const strict = await startPrometheus(SERIES().slice(0, 3), ['--query.max-samples=4000']);
    onTestFinished(strict.stop);
    const pod = manifests({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: labels.pod },
      spec: { containers: [container('app')] },
    });
    const { workloads } = await ask({ manifests: pod, usage: [strict.url], ...period });
    expect(workloads[0].containers[0].measured.memory.samples).toBe(11_521);
    await expect(ask({ usage: [`${server.url}?timeout=never`] })).rejects.toThrow(
      /answers 400: invalid parameter "timeout"/,
    );
    await expect(ask({ usage: [`${server.url}/mimir`] })).rejects.toThrow(/answers 404.*\n.*\/prometheus/);
  });
});

describe('a server', { timeout: 60_000 }, () => {
  const SECRET = 's3cr3t-value';

  async function serve(answer) {
    const requests = [];
    const server = createServer(async (request, response) => {
      const fields = new URLSearchParams((await text(request)) || request.url.split('?')[1]);
      requests.push(Object.assign(request, { fields }));
      const [status, body, headers] = answer(`${JSON.stringify(request.headers)} ${request.url}`);
      if (!status) return response.destroy();
      response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    return { host: `127.0.0.1:${server.address().port}`, requests };
  }

  const failure = (options) =>
    ask(options).then(
      () => 'no failure',
      ({ message }) => message,
    );

  test.each([
    [429, 'the tenant exceeded the request rate limit', 0],
    [502, '<html>Bad Gateway</html>', 0],
    [504, '<html>Gateway Time-out</html>', 1],
    [422, { status: 'error', error: 'cannot select more than -search.maxSamplesPerQuery=1000 samples' }, 1],
    [422, { status: 'error', error: 'cannot process more than 30 samples per series' }, 1],
    [500, { status: 'error', error: 'failed to send samples: limit 10 violated (got 120)' }, 1],
    [0, 'a dropped connection', 0],
  ])('that once answers %d is asked again, or for halves', async (status, body, halvings) => {
    const good = reply([series({ namespace: 'default', pod: WEB, container: 'app', measure: 'cpu' }, 0.5)]);
    const { host, requests } = await serve(() => (requests.length === 1 ? [status, body] : [200, good]));
    const { usage } = await fetchUsage({ manifests: APP, usage: [`http://${host}`] });
    const replies = usage[0].text.trim().split('\n');
    expect([replies.length - halvings, requests.length - replies.length]).toEqual([11, 1]);
  });

  test.each(['POST', 'GET'])('that takes %s is asked for whole replies, in equal ranges', async (method) => {
    const { host, requests } = await serve(() => (requests.at(-1).method === method ? [200, reply([])] : [403, '']));
    await fetchUsage({ manifests: APP, usage: [`http://${host}?partial_response=true`], since: '7d', step: '1m' });
    const taken = requests.slice(method === 'GET' ? 1 : 0).map(({ fields }) => Object.fromEntries(fields));
    expect(taken).toHaveLength(22);
    for (const { start, end, ...rest } of taken) {
      expect(rest).toMatchObject({ partial_response: 'false', deny_partial_response: '1' });
      expect((end - start) / 60).toBeGreaterThan(5000);
    }
  });

  test('that stays busy is given up', async () => {
    const { host, requests } = await serve(() => [429, 'too many outstanding requests', { 'Retry-After': '0' }]);
    expect(await failure({ usage: [`http://${host}`] })).toMatch(/answers 429.*busy/s);
    expect(requests.length).toBe(6);
  });

  test.each([
    [{ usageToken: { name: 'token', text: `${SECRET}\n` } }, '', 'authorization', `Bearer ${SECRET}`],
    [{ usageHeader: [`X-Api-Key: ${SECRET}`] }, '', 'x-api-key', SECRET],
    [{}, `me:${SECRET}@`, 'authorization', `Basic ${btoa(`me:${SECRET}`)}`],
  ])('gets credentials, which are not repeated from its error %#', async (options, user, header, value) => {
    const { host, requests } = await serve((echo) => [401, `no: ${echo}`]);
    const message = await failure({ usage: [`http://${user}${host}/prometheus/`], ...options });
    expect([requests[0].headers[header], requests[0].url]).toEqual([value, '/prometheus/api/v1/query_range']);
    expect(message).toMatch(/answers 401.*\*\*\*/);
    expect(message).not.toContain(value.split(' ').at(-1));
  });

  test('gets no malformed credentials, and redirects none', async () => {
    const other = await serve(() => [200, reply([])]);
    const { host } = await serve(() => [307, '', { Location: `http://${other.host}/` }]);
    const usage = [`http://${host}`];
    const slips = [
      { usageHeader: [SECRET] },
      { usageHeader: `A: ${SECRET}` },
      { usageToken: SECRET },
      { usageToken: { name: 't', text: `${SECRET}\nx` } },
    ];
    for (const slip of slips) expect(await failure({ usage, ...slip })).not.toMatch(/s3cr3t|answers|no failure/);
    expect(await failure({ usage, usageHeader: [`A: ${SECRET}`] })).toContain('answers 307');
    expect(other.requests).toEqual([]);
  });

  test('that echoes credentials gets none into the page or the saved replies, which give the same answer', async () => {
    const result = [
      ['cpu', 0.5],
      ['memory', 900 * Mi],
    ].map(([measure, value]) => series({ namespace: 'default', pod: WEB, container: 'app', measure }, value));
    const { host } = await serve((echo) => [200, reply(result, { warnings: [`PromQL info: for ${echo}`] })]);
    const cwd = scratchFolder();
    writeFileSync(join(cwd, 'app.json'), APP[0].text);
    const run = (...args) =>
      new Promise((resolve) =>
        execFile(process.execPath, [BIN, 'tune', 'app.json', ...args], { cwd, env: ENV }, (_, out, err) =>
          resolve(out + err),
        ).stdin.end(),
      );
    const until = new Date(1000 * START).toISOString();
    const page = await run(
      '--usage',
      `http://${host}?key=${SECRET}`,
      '--usage-header',
      `A: ${SECRET}`,
      '--until',
      until,
      '--save-usage',
      'saved.json',
      '-o',
      'html',
    );
    expect(page).toContain('1022Mi / 1054Mi');
    expect(page + readFileSync(join(cwd, 'saved.json'), 'utf8')).not.toContain(SECRET);
    expect(await run('--usage', 'saved.json')).toContain('1022Mi / 1054Mi');
  });
});
