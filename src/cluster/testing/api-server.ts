/** A real etcd and kube-apiserver on loopback, behind a front that serves the kubelet's paths from the recorded node. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import https from 'node:https';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';

export const tokenOf = (user) => `s3cret-${user}-0123456789`;

const KUBELET = { configz: 'configz.json', metrics: 'metrics.txt.gz', 'metrics/cadvisor': 'cadvisor-2.txt.gz' };

export async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

export async function startApiServer(users) {
  const cwd = mkdtempSync(join(tmpdir(), 'cgplan-'));
  const [client, peer, port] = [await freePort(), await freePort(), await freePort()];
  const etcd = `http://127.0.0.1:${client}`;
  // One certificate is the authority, the server's and, for the user `certified`, a client's.
  const request = 'req -x509 -newkey rsa:2048 -nodes -keyout own.key -out own.crt';
  execFileSync('openssl', `${request} -subj /CN=certified -addext subjectAltName=IP:127.0.0.1`.split(' '), {
    cwd,
    stdio: 'ignore',
  });
  const [cert, key] = ['own.crt', 'own.key'].map((name) => readFileSync(join(cwd, name)));
  const tokens = [
    `${tokenOf('admin')},admin,admin,system:masters`,
    ...users.map((one) => `${tokenOf(one)},${one},${one}`),
  ];
  writeFileSync(join(cwd, 'tokens.csv'), tokens.join('\n'));
  const rules = [{ level: 'None', userGroups: ['system:masters'] }, { level: 'Metadata' }];
  writeFileSync(join(cwd, 'audit.json'), JSON.stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules }));

  let log = '';
  const children = [
    `etcd --data-dir=data --unsafe-no-fsync --listen-client-urls=${etcd} --advertise-client-urls=${etcd}
      --listen-peer-urls=http://127.0.0.1:${peer} --initial-advertise-peer-urls=http://127.0.0.1:${peer}
      --initial-cluster=default=http://127.0.0.1:${peer} --log-level=error`,
    `kube-apiserver --etcd-servers=${etcd} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port=${port}
      --endpoint-reconciler-type=none --tls-cert-file=own.crt --tls-private-key-file=own.key --client-ca-file=own.crt
      --service-account-key-file=own.key --service-account-signing-key-file=own.key --service-account-issuer=test
      --service-cluster-ip-range=10.0.0.0/24 --token-auth-file=tokens.csv --authorization-mode=RBAC --watch-cache=false
      --disable-admission-plugins=ServiceAccount,TaintNodesByCondition --enable-priority-and-fairness=false
      --audit-policy-file=audit.json --audit-log-path=audit.log`,
  ].map((line) => {
    const [program, ...args] = line.split(/\s+/);
    const child = spawn(program, args, { cwd, env: { PATH: process.env.PATH }, stdio: ['ignore', 'ignore', 'pipe'] });
    child.stderr.on('data', (chunk) => (log = (log + chunk).slice(-4000)));
    return { child, exited: once(child, 'exit') };
  });

  const agent = new https.Agent({ ca: cert, keepAlive: true, maxSockets: 16 });
  const send = async (method, path, headers, body) =>
    (await once(https.request({ host: '127.0.0.1', port, method, path, headers, agent }).end(body), 'response'))[0];
  const admin = async (method, path, body) => {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const headers = { Authorization: `Bearer ${tokenOf('admin')}`, 'Content-Type': type };
    const response = await send(method, path, headers, body && JSON.stringify(body));
    const reply = await text(response);
    if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${reply}`);
    return reply;
  };

  /** `seen` has each path with its status, and `before` runs ahead of each request. */
  const front = { seen: [], before: undefined };
  const server = https.createServer({ cert, key }, async ({ method, url, headers }, response) => {
    await front.before?.(url);
    const reply = await send(method, url, headers);
    front.seen.push(`${reply.statusCode} ${decodeURIComponent(url)}`);
    // The API server decides who may ask, and then refuses to reach a node on loopback.
    const file = ![401, 403].includes(reply.statusCode) && KUBELET[url.split('/localhost/proxy/')[1]];
    if (!file) return reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    reply.resume();
    const bytes = readFileSync(`fixtures/live/${file}`);
    response.end(file.endsWith('.gz') ? gunzipSync(bytes) : bytes);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const stop = async () => {
    server.close().closeAllConnections();
    agent.destroy();
    for (const { child } of children) child.kill('SIGKILL');
    await Promise.all(children.map(({ exited }) => exited));
    rmSync(cwd, { recursive: true });
  };
  for (const deadline = Date.now() + 150_000; !(await admin('GET', '/readyz').catch(() => '')); await setTimeout(200)) {
    if (Date.now() < deadline && children.every(({ child }) => child.exitCode === null)) continue;
    await stop();
    throw new Error(log);
  }
  return {
    cwd,
    admin,
    front,
    stop,
    direct: `https://127.0.0.1:${port}`,
    url: `https://127.0.0.1:${server.address().port}`,
    audit: () =>
      readFileSync(join(cwd, 'audit.log'), 'utf8')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    /** Makes every continue token expire. */
    async compact() {
      const { metadata } = JSON.parse(await admin('POST', '/api/v1/namespaces', { metadata: { generateName: 'n' } }));
      await fetch(`${etcd}/v3/kv/compaction`, {
        method: 'POST',
        body: JSON.stringify({ revision: metadata.resourceVersion }),
      });
    },
  };
}
