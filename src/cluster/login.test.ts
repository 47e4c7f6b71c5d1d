/** Each way of logging in, against a TLS server whose authority is not a root. */
import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import https from 'node:https';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Client } from './client.js';
import { contextOf } from './kubeconfig.js';

const HAS_OPENSSL = spawnSync('openssl', ['version']).status === 0;
if (!HAS_OPENSSL) process.stderr.write('The tests of logging in are skipped: there is no openssl on PATH.\n');

describe.skipIf(!HAS_OPENSSL)('logging in', () => {
  let cwd;
  let server;
  const read = (name) => readFileSync(join(cwd, name), 'utf8');

  beforeAll(async () => {
    cwd = mkdtempSync(join(tmpdir(), 'cgplan-'));
    for (const [name, signer] of [['root'], ['ca', 'root'], ['own', 'ca']]) {
      const key = `-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ${name}.key`;
      const signed = signer ? ` -CA ${signer}.crt -CAkey ${signer}.key` : '';
      const names = `-subj /CN=${name} -addext subjectAltName=IP:127.0.0.1,DNS:localhost`;
      execFileSync('openssl', `req -x509 ${key} -out ${name}.crt ${names}${signed}`.split(' '), { cwd, stdio: 'pipe' });
    }
    const tls = { cert: read('own.crt'), key: read('own.key'), requestCert: true, rejectUnauthorized: false };
    server = https.createServer(tls, ({ headers, socket }, response) => {
      response.writeHead(headers.authorization === 'Bearer revoked' ? 401 : 200);
      response.end(JSON.stringify({ ...headers, certified: socket.getPeerCertificate().subject?.CN }));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
  }, 60_000);

  afterAll(() => {
    server?.close().closeAllConnections();
    rmSync(cwd, { recursive: true });
  });

  /** What the server gets. */
  function seenFrom(context) {
    const client = new Client(context, 30);
    onTestFinished(() => client.close());
    return client.object('/');
  }

  function seenOf(user, more = {}) {
    const cluster = {
      server: `https://127.0.0.1:${server.address().port}`,
      'certificate-authority': 'ca.crt',
      ...more,
    };
    const kubeconfig = join(cwd, 'config');
    const contexts = [{ name: 'c', context: { cluster: 'c', user: 'u' } }];
    writeFileSync(
      kubeconfig,
      JSON.stringify({ clusters: [{ name: 'c', cluster }], users: [{ name: 'u', user }], contexts }),
    );
    return seenFrom(contextOf({ kubeconfig, context: 'c' }));
  }

  const printing = (status) => ({ command: 'printf', args: ['%s', JSON.stringify({ status })] });

  test('trusts no other authority', async () => {
    await expect(seenOf({}, { 'certificate-authority': 'root.crt' })).rejects.toThrow(/cannot reach.*certificate/);
  });

  test('a stated token goes before a plugin, which is not run', async () => {
    expect((await seenOf({ token: 'own', exec: { command: './absent' } })).authorization).toBe('Bearer own');
  });

  test('an OIDC token is sent as it is', async () => {
    const config = { 'id-token': 'expired', 'refresh-token': 'once', 'idp-issuer-url': 'https://127.0.0.1' };
    expect((await seenOf({ 'auth-provider': { name: 'oidc', config } })).authorization).toBe('Bearer expired');
  });

  test('a plugin may give a certificate', async () => {
    const exec = printing({ clientCertificateData: read('own.crt'), clientKeyData: read('own.key') });
    expect((await seenOf({ exec })).certified).toBe('own');
  });

  test('a plugin is told of the cluster, and is run again when its token is turned down before its time', async () => {
    const script = `[ -e told ] && token=fresh || token=revoked
      printf %s "$KUBERNETES_EXEC_INFO" >told
      echo '{"status":{"token":"'$token'","expirationTimestamp":"2999-01-01T00:00:00Z"}}'`;
    const env = [{ name: 'FOLDER', value: cwd }];
    const exec = { command: 'sh', args: ['-c', `cd "$FOLDER"; ${script}`], env, provideClusterInfo: true };
    const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'a' } }];
    expect((await seenOf({ exec }, { extensions })).authorization).toBe('Bearer fresh');
    expect(JSON.parse(read('told')).spec.cluster).toEqual({
      server: `https://127.0.0.1:${server.address().port}`,
      'certificate-authority-data': btoa(read('ca.crt')),
      config: { audience: 'a' },
    });
    await expect(seenOf({ exec: printing({ token: 'revoked' }) })).rejects.toThrow('401');
  });

  test('all of an impersonation is sent', async () => {
    const user = { as: 'dev', 'as-uid': '7', 'as-groups': ['a', 'b'], 'as-user-extra': { 'example.com/scope': ['c'] } };
    expect(await seenOf(user)).toMatchObject({
      'impersonate-user': 'dev',
      'impersonate-uid': '7',
      'impersonate-group': 'a, b',
      'impersonate-extra-example.com%2fscope': 'c',
    });
  });

  test("a SOCKS proxy is given the server's name to look up", async () => {
    const { port } = server.address();
    let asked;
    const proxy = createServer(async (socket) => {
      await once(socket, 'data');
      socket.write(Buffer.of(5, 0));
      [asked] = await once(socket, 'data');
      socket.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
      const onward = connect(port, '127.0.0.1');
      for (const end of [socket, onward]) end.on('error', () => {});
      socket.pipe(onward).pipe(socket);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void proxy.close());
    await seenOf(
      {},
      { server: `https://localhost:${port}`, 'proxy-url': `socks5://127.0.0.1:${proxy.address().port}` },
    );
    expect(asked.toString()).toContain('localhost');
  });

  test('in a pod whose kubeconfig is empty, the service account serves, in POD_NAMESPACE if that is set', async () => {
    for (const [name, text] of Object.entries({ token: 'mounted\n', namespace: 'shop\n', empty: '' }))
      writeFileSync(join(cwd, name), text);
    onTestFinished(() => vi.unstubAllEnvs());
    const env = { KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: `${server.address().port}` };
    for (const [name, value] of Object.entries({ ...env, KUBECONFIG: join(cwd, 'empty'), POD_NAMESPACE: '' }))
      vi.stubEnv(name, value);
    const context = contextOf({}, cwd);
    expect([context.namespace, (await seenFrom(context)).authorization]).toEqual(['shop', 'Bearer mounted']);
    vi.stubEnv('POD_NAMESPACE', 'own');
    expect(contextOf({}, cwd).namespace).toBe('own');
  });
});
