import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client, credentials, type MethodDefinition, type ServiceDefinition, status } from '@grpc/grpc-js';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { BIN, ENV } from '../cli/testing/cgplan.js';
import { type EndpointsOptions, endpoints } from '../index.js';
import { manifestOf, nodeRecordings, pod, SMALL_MACHINE } from '../questions/testing/ask.js';
import { podResourcesProtocol, SERVICE } from './protocol.js';
import { rateLimiter } from './rate-limit.js';
import { type ServeOptions, serve } from './serve.js';

let socket: string;
let cleanups: (() => unknown)[];
beforeEach(() => {
  const folder = mkdtempSync(join(tmpdir(), 'cgplan-'));
  socket = join(folder, 'k.sock');
  cleanups = [() => rmSync(folder, { recursive: true })];
});
afterEach(async () => {
  for (const cleanup of cleanups.reverse()) await cleanup();
});

const MIXED = { manifests: ['fixtures/manifests/pod-scope-mixed.yaml'], machine: ['vm-2s-16'], kubelet: ['pod-scope'] };
const same = (bytes: Buffer) => bytes;

async function started(options: EndpointsOptions, more: Partial<ServeOptions> = {}) {
  const serving = await serve(endpoints(options), { socket, ...more });
  const client = new Client(`unix:${socket}`, credentials.createInsecure(), { 'grpc.use_local_subchannel_pool': 1 });
  cleanups.push(serving.close, () => client.close());
  const raw = (method: string, request: Buffer) =>
    new Promise<Buffer>((resolve, reject) =>
      client.makeUnaryRequest(`/${SERVICE}/${method}`, same, same, request, (error, reply) =>
        error ? reject(error) : resolve(reply!),
      ),
    );
  const service = podResourcesProtocol(true)[SERVICE] as ServiceDefinition;
  const call = async (method: string, request: object = {}) => {
    const { requestSerialize, responseDeserialize } = service[method] as MethodDefinition<
      object,
      Record<string, never>
    >;
    return responseDeserialize(await raw(method, requestSerialize(request)));
  };
  return { ...serving, client, raw, call, metrics: async () => (await fetch(serving.metricsUrl)).text() };
}

describe('the PodResources API', () => {
  it("encodes with upstream's field numbers", async () => {
    const manifests = [manifestOf([pod('p', { limits: { cpu: 1, memory: 4096, 'a.b/c': 1 } })])];
    const { raw } = await started({ manifests, machine: [SMALL_MACHINE], kubelet: ['static'], device: ['a.b/c=1@1'] });
    const field = (number: number, ...parts: (string | number[])[]) => {
      const bytes = parts.flatMap((part) => (typeof part === 'string' ? [...Buffer.from(part)] : part));
      return [(number << 3) | 2, bytes.length, ...bytes];
    };
    const topology = field(3, field(1, [0x08, 1]));
    const device = field(2, field(1, 'a.b/c'), field(2, 'c0'), topology);
    const memory = field(4, field(1, 'memory'), [0x10, 0x80, 0x20], topology);
    const reply = field(
      1,
      field(1, 'p'),
      field(2, 'default'),
      field(3, field(1, 'app'), device, field(3, [4]), memory),
    );
    expect([...(await raw('List', Buffer.alloc(0)))]).toEqual(reply);
    expect([...(await raw('Get', Buffer.from([...field(1, 'p'), ...field(2, 'default')])))]).toEqual(reply);
  });

  it('reports what can be allocated', async () => {
    const reply = await (await started(MIXED)).call('GetAllocatableResources');
    expect(reply.cpu_ids).toEqual(Array.from({ length: 14 }, (_, i) => `${i + 2}`));
  });

  it.each([
    ['1.36', undefined, ['4', '5']],
    ['1.37', ['2', '3', '4', '5'], undefined],
  ])("shows a pod's own CPUs as %s does", async (kubernetes, ofPod, ofSidecar) => {
    const { call } = await started({ ...MIXED, kubernetes });
    const found = (await call('Get', { pod_name: 'pod-scope-mixed', pod_namespace: 'default' })).pod_resources!;
    const { cpu_ids, containers } = found as { cpu_ids?: string[]; containers: { cpu_ids?: string[] }[] };
    expect([cpu_ids, containers[0]?.cpu_ids]).toEqual([ofPod, ofSidecar]);
  });

  it('finds a rejected pod only before 1.36', () => {
    const manifests = [manifestOf([pod('huge', { requests: { cpu: 999 } })])];
    expect(endpoints({ manifests, kubernetes: '1.35' })).toMatchObject({ listed: [], gettable: [{ name: 'huge' }] });
    expect(endpoints({ manifests })).toMatchObject({
      listed: [],
      gettable: [],
      warnings: [{ id: 'serve-step-refused' }],
    });
  });

  it("fails Get in the kubelet's words, and counts calls", async () => {
    const { call, metrics } = await started(MIXED);
    await call('List');
    await expect(call('Get', { pod_name: 'x', pod_namespace: 'y' })).rejects.toMatchObject({
      code: status.UNKNOWN,
      details: 'pod x in namespace y not found',
    });
    const text = await metrics();
    expect(text).toContain('kubelet_pod_resources_endpoint_requests_total{server_api_version="v1"} 2\n');
    expect(text).toContain('kubelet_pod_resources_endpoint_errors_get{server_api_version="v1"} 1\n');
  });

  it('limits the rate unless told not to', async () => {
    const admits = rateLimiter();
    expect(Array.from({ length: 12 }, () => admits(1000)).filter(Boolean)).toHaveLength(10);
    expect([admits(1010), admits(1010)]).toEqual([true, false]);
    const clock = vi.spyOn(performance, 'now').mockReturnValue(1000);
    cleanups.push(() => clock.mockRestore());
    for (const rateLimit of [true, false]) {
      const { call, close } = await started(MIXED, { rateLimit });
      const calls = await Promise.allSettled(Array.from({ length: 11 }, () => call('List')));
      const codes = new Set(calls.flatMap((result) => (result.status === 'rejected' ? result.reason.code : [])));
      expect([...codes]).toEqual(rateLimit ? [status.RESOURCE_EXHAUSTED] : []);
      await close();
    }
  });

  it('lists its service by reflection', async () => {
    const { client } = await started(MIXED);
    const stream = client.makeBidiStreamRequest(
      '/grpc.reflection.v1.ServerReflection/ServerReflectionInfo',
      same,
      same,
    );
    stream.end(Buffer.from([0x3a, 1, 0x2a]));
    expect(`${(await once(stream, 'data'))[0]}`).toContain(SERVICE);
    await once(stream, 'end');
  });

  it('survives malformed requests', async () => {
    const { raw, call, metricsUrl } = await started(MIXED, { rateLimit: false });
    await expect(raw('Get', Buffer.from([0x0a, 0xff]))).rejects.toMatchObject({ code: status.INTERNAL });
    await expect(raw('Get', Buffer.alloc(1e5))).rejects.toMatchObject({ code: status.RESOURCE_EXHAUSTED });
    await expect(raw('Watch', Buffer.alloc(0))).rejects.toMatchObject({ code: status.UNIMPLEMENTED });
    await expect(call('Get', { pod_name: '😀'.repeat(9000) })).rejects.toMatchObject({ code: status.UNKNOWN });
    for (const connection of [connect(socket), connect(Number(new URL(metricsUrl).port), '127.0.0.1')]) {
      await new Promise((resolve) =>
        connection.on('error', resolve).on('close', resolve).resume().end('not a request\r\n\r\n'.repeat(9)),
      );
    }
    expect((await fetch(new URL('/', metricsUrl))).status).toBe(404);
    expect((await fetch(metricsUrl, { method: 'POST' })).status).toBe(405);
    expect((await call('List')).pod_resources).toHaveLength(1);
  });
});

describe('a scenario', () => {
  const asFile = (scenario: object) => [{ name: 's.json', text: JSON.stringify(scenario) }];

  it("gives a real node's metrics", async () => {
    const { scenario, atEnd } = nodeRecordings().find(({ name }) => name === 'pod-scope-init-reuse-1.36');
    const lines = (await (await started({ manifests: asFile(scenario) })).metrics()).split('\n');
    expect(atEnd.metrics.join()).toContain('resource_manager_allocations_total');
    expect(lines).toEqual(expect.arrayContaining(atEnd.metrics));
  });

  it('takes no node options, and must leave the kubelet running', () => {
    expect(() => endpoints({ manifests: asFile({ steps: [] }), kubelet: ['static'] })).toThrow(/states its own node/);
    expect(() => endpoints({ manifests: asFile({ steps: [{ restartKubelet: { kubelet: 'static' } }] }) })).toThrow(
      /kubelet down/,
    );
  });
});

describe('the socket', () => {
  const again = (options: Partial<ServeOptions> = {}) => serve(endpoints({}), { socket, ...options });

  it('is never taken from a live server, and a port neither', async () => {
    const { call, metricsUrl } = await started(MIXED);
    await expect(again()).rejects.toThrow(/another server has this socket/);
    await expect(again({ socket: `${socket}2`, metricsPort: Number(new URL(metricsUrl).port) })).rejects.toThrow(
      /port is in use/,
    );
    expect([(await call('List')).pod_resources, existsSync(`${socket}2`)]).toMatchObject([
      [{ name: 'pod-scope-mixed' }],
      false,
    ]);
  });

  it('never replaces a file, and refuses a path that is too long', async () => {
    writeFileSync(socket, 'mine');
    await expect(again()).rejects.toThrow(/not a socket/);
    await expect(again({ socket: join(socket, 'below') })).rejects.toThrow(/cannot listen/);
    await expect(again({ socket: socket + 'x'.repeat(100) })).rejects.toThrow(/at most/);
    expect(readFileSync(socket, 'utf8')).toBe('mine');
  });

  it('is reused after a crash, and removed on a signal', async () => {
    for (const signal of ['SIGKILL', 'SIGTERM'] as const) {
      const child = spawn(process.execPath, [BIN, 'serve', '--socket', socket, '-o', 'json'], { env: ENV });
      cleanups.push(() => child.kill());
      expect(JSON.parse(`${(await once(child.stdout, 'data'))[0]}`)).toEqual({
        socket,
        metricsUrl: expect.stringMatching(/^http:..127.0.0.1:/),
      });
      child.kill(signal);
      const [code] = await once(child, 'exit');
      expect([code, existsSync(socket)]).toEqual(signal === 'SIGKILL' ? [null, true] : [0, false]);
    }
  });
});
