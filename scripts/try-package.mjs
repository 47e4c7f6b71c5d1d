// Installs cgplan as a user would, in a scratch project, then runs both programs, writes the playground and compiles a
// TypeScript consumer. It installs the `npm pack` tarball or, with the argument `git`, a git URL of the working tree.
import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';

const CONSUMER = `
import { createCgroupFs, formatRendering, InputError, type Rendering, render } from 'cgplan';
import { captureCluster, withCluster } from 'cgplan/cluster';
import type { serve } from 'cgplan/serve';

export type Serve = typeof serve;
const rendering: Rendering = render({ manifests: ['shop.yaml', 'dash.yaml'], kubelet: ['static'] });
const fs = createCgroupFs({ cpus: '0-3', mems: '0', hugepageSizes: [] });
fs.mkdirSync('/a');
console.log(formatRendering(rendering, { format: 'flat' }), fs.readFileSync('/a/cpu.weight', 'utf8'), InputError.name);
export const live = async (): Promise<Rendering> => render(await withCluster('render', { node: 'n' }));
await captureCluster({}, { kubeconfig: 'none' }).catch((error) => { if (!(error instanceof InputError)) throw error; });
// @ts-expect-error: the options are typed
export const slip = (): Rendering => render({ manifest: [] });
`;
/** As published, js-yaml reads the second container as an argument of the first. */
const BARE_DASH = `
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
  - name: app
    image: app
    args:
    -
  - name: proxy
    image: proxy
`;
const PROXY = /^container:default\/web\/proxy /m;
const PINNED = /container:default\/db-0\/postgres cpuset.cpus = 1-2,33-34/;

const project = mkdtempSync(join(tmpdir(), 'cgplan-package-'));
const run = (command, args, cwd = project) =>
  execFileSync(command, args, { cwd, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });

function check(output) {
  assert.match(output, PINNED);
  assert.match(output, PROXY);
}

/** The plugin reads a cluster without being told to; this one, on loopback, has nothing in it. */
async function tryPlugin() {
  const server = createServer((_, response) => response.end('{"items": []}')).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const clusters = [{ name: 'c', cluster: { server: `http://127.0.0.1:${server.address().port}` } }];
  const contexts = [{ name: 'c', context: { cluster: 'c' } }];
  const KUBECONFIG = join(project, 'kubeconfig');
  writeFileSync(KUBECONFIG, JSON.stringify({ clusters, contexts, 'current-context': 'c' }));
  const options = { cwd: project, env: { ...process.env, KUBECONFIG } };
  const ran = promisify(execFile)('node_modules/.bin/kubectl-cgplan', ['capture'], options);
  assert.match((await ran.finally(() => server.close())).stdout, /"kind":"ClusterSnapshot"/);
}

const tarball = () => join(project, run('npm', ['pack', '--silent', '--pack-destination', project], '.').trim());

function gitUrl() {
  const repository = join(project, 'cgplan.git');
  const git = (...args) => run('git', [`--git-dir=${repository}`, '--work-tree=.', ...args], '.');
  run('git', ['init', '--quiet', '--bare', repository]);
  git('add', '--all');
  git('-c', 'user.name=cgplan', '-c', 'user.email=cgplan@localhost', 'commit', '--quiet', '--message=Trial');
  return `git+${pathToFileURL(repository)}`;
}

const [way, source] = process.argv[2] === 'git' ? ['a git URL', gitUrl] : ['the tarball', tarball];

try {
  const { devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  writeFileSync(join(project, 'package.json'), '{"private": true, "type": "module"}');
  run('npm', ['install', '--silent', source(), `@types/node@${devDependencies['@types/node']}`]);
  cpSync('examples/shop.yaml', join(project, 'shop.yaml'));
  writeFileSync(join(project, 'dash.yaml'), BARE_DASH);
  check(run('node_modules/.bin/cgplan', ['render', 'shop.yaml', 'dash.yaml', '--kubelet', 'static', '-o', 'flat']));
  await tryPlugin();
  run('node_modules/.bin/cgplan', ['playground', '--out', 'page.html']);
  assert.equal(readFileSync(join(project, 'page.html'), 'utf8'), readFileSync('dist/playground.html', 'utf8'));

  writeFileSync(join(project, 'consumer.ts'), CONSUMER);
  const options = ['--strict', '--module', 'nodenext', '--target', 'es2023', '--types', 'node'];
  run(process.execPath, [resolve('node_modules/typescript/bin/tsc'), ...options, 'consumer.ts']);
  check(run(process.execPath, ['consumer.js']));
  const resolved = ['--conditions=browser', '--input-type=module', '-e', "console.log(import.meta.resolve('cgplan'))"];
  assert.match(readFileSync(new URL(run(process.execPath, resolved).trim()), 'utf8'), /a browser has no disk/);
  console.log(`From ${way}, the package installs, runs and compiles on Node ${process.versions.node}.`);
} finally {
  rmSync(project, { recursive: true });
}
