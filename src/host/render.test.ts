import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { BIN, cgplan, ENV } from '../cli/testing/cgplan.js';
import { scratchRepository } from '../cli/testing/repository.js';
import { check, diff, initFixture, render } from '../index.js';
import { lacks, pathOf } from '../testing/programs.js';
import { scratchFolder } from '../testing/scratch.js';
import { render as run } from './render.js';

let root: string;
beforeEach(() => {
  root = scratchFolder();
});
afterEach(() => void vi.unstubAllEnvs());

const at = (path) => join(root, path);
function write(files) {
  for (const [path, text] of Object.entries<string>(files)) {
    mkdirSync(dirname(at(path)), { recursive: true });
    writeFileSync(at(path), text, { mode: 0o755 });
  }
}

const pod = (name, memory) => `apiVersion: v1
kind: Pod
metadata:
  name: ${name}
spec:
  containers:
  - name: app
    image: app
    resources: {limits: {cpu: 1, memory: ${memory}}}
`;
const SECRET = 'apiVersion: v1\nkind: Secret\nmetadata: {name: key}\nstringData: {key: hunter2}\n';
const CHART = {
  'chart/Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 0.1.0\n',
  'chart/values.yaml': 'memory: 64Mi\nname: web\n',
  'chart/templates/pod.yaml': `${SECRET}---\n${pod('{{ .Release.Name }}-{{ .Values.name }}', '{{ .Values.memory }}')}`,
};
const OVERLAY = {
  'overlay/kustomization.yaml':
    'apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nnamePrefix: prod-\nresources: [pod.yaml]\n',
  'overlay/pod.yaml': pod('web', '64Mi'),
};
const NODE = { kubernetes: '1.34', runtime: 'runc@1.4', machine: 'cpus=4,memory=8Gi', set: 'cgroupDriver=systemd' };

/** The golden of a fixture with these manifests, or its errors. */
function goldenOf(manifests, node = {}) {
  write({ 'f/cgplan.yaml': JSON.stringify({ version: 1, manifests, node: { ...NODE, ...node } }) });
  const [{ problems }] = check({ folders: [at('f')], update: true }).fixtures;
  if (problems.length === 0) return readFileSync(at('f/cgplan.golden'), 'utf8');
  return `${problems.length} error: ${JSON.stringify(problems)}`;
}
const namesIn = (folder, more = {}) => render({ manifests: [at(folder)], ...more }).pods.map(({ name }) => name);

describe.skipIf(lacks('helm'))('a real helm', { timeout: 60_000 }, () => {
  beforeEach(() => write(CHART));

  test("renders a folder into the namespace that is asked for, without the chart's tests", () => {
    const hook = pod('probe\n  annotations: {helm.sh/hook: test}', '1Gi');
    write({ 'chart/templates/test.yaml': hook });
    expect(namesIn('chart')).toEqual(['default/release-name-web']);
    expect(namesIn('chart', { namespace: 'prod' })).toEqual(['prod/release-name-web']);
  });

  test('makes a fixture that follows the chart, and holds no Secret', () => {
    const made = initFixture({ folder: at('f'), manifests: [at('chart')] });
    const saved = ['f/cgplan.yaml', 'f/cgplan.golden'].map((path) => readFileSync(at(path), 'utf8'));
    expect(JSON.stringify([made, saved])).not.toContain('hunter2');
    expect(check({ folders: [at('f')] }).ok).toBe(true);
    write({ 'chart/values.yaml': 'memory: 2Gi\nname: web\n' });
    expect(check({ folders: [at('f')] }).fixtures[0].golden?.status).toBe('differs');
  });

  test('takes a release, a namespace, values files in order and single values', () => {
    write({ 'f/-a, "b".yaml': 'memory: 1Gi\nname: a\n', 'f/c.yaml': 'memory: 2Gi\n' });
    const entry = { chart: '../chart', release: 'shop', namespace: 'prod', values: ['-a, "b".yaml', 'c.yaml'] };
    expect(goldenOf([entry])).toContain('pod:prod/shop-a memory.max = 2147483648');
    expect(goldenOf({ ...entry, set: 'memory=1Mi,name=b' })).toContain('pod:prod/shop-b memory.max = 1048576');
  });

  test.each([
    ['1.34', 'v1.34.0'],
    [1.3, 'v1.30.0'],
    ['v1.33.5-eks-113cf36', 'v1.33.5'],
  ])('is told of Kubernetes %s', (kubernetes, told) => {
    write({ 'chart/templates/pod.yaml': pod('{{ .Capabilities.KubeVersion.Version }}', '64Mi') });
    expect(goldenOf('../chart', { kubernetes })).toContain(`pod:default/${told} outcome`);
    expect(namesIn('chart', { kubernetes: '1.32' })).toEqual(['default/v1.32.0']);
  });

  test('is told of the APIs that a fixture names', () => {
    write({ 'chart/templates/pod.yaml': pod('is-{{ .Capabilities.APIVersions.Has "keda.sh/v1alpha1" }}', '64Mi') });
    expect(goldenOf('../chart')).toContain('pod:default/is-false');
    expect(goldenOf({ chart: '../chart', apiVersions: ['a/v1', 'keda.sh/v1alpha1'] })).toContain('pod:default/is-true');
  });

  test('is rendered for each side of an upgrade', () => {
    const upgrade = () => diff({ manifests: [at('chart')], kubernetes: '1.35', to: { kubernetes: '1.36' } });
    expect(upgrade().same).toBe(true);
    write({ 'chart/templates/pod.yaml': pod('web', '{{ .Capabilities.KubeVersion.Minor }}Mi') });
    const changes = upgrade().causes.flatMap((cause) => cause.changes);
    expect(changes).toContainEqual(expect.objectContaining({ before: `${35 << 20}`, after: `${36 << 20}` }));
  });

  test('takes values after the folder or by -f, in a fixture too', () => {
    write({ 'a.yaml': 'memory: 1Gi\nname: a\nkind: Pod\n', 'b.yml': 'memory: 2Gi\n', 'db.yaml': pod('db', '1Gi') });
    const typed = (line) => cgplan(line.split(' '), { cwd: root }).stdout;
    for (const line of ['chart db.yaml a.yaml b.yml', '-f a.yaml chart --values b.yml -f db.yaml'])
      expect(typed(`render ${line} -o flat`)).toMatch(
        /pod:default\/db outcome.*release-name-a memory.max = 2147483648/s,
      );
    typed('check --init f chart -f a.yaml');
    expect(readFileSync(at('f/cgplan.yaml'), 'utf8')).toContain('values: [../a.yaml]');
    expect(readFileSync(at('f/cgplan.golden'), 'utf8')).toContain('release-name-a outcome');
  });

  test("keeps a diff's chart under other values, and its values under another chart", () => {
    write({ 'a.yaml': 'memory: 1Gi\n', 'b.yaml': 'memory: 2Gi\n' });
    const against = (path) => diff({ manifests: [at('chart'), at('a.yaml')], to: { manifests: [at(path)] } });
    expect(against('chart').same).toBe(true);
    const changes = against('b.yaml').causes.flatMap((cause) => cause.changes);
    expect(changes).toContainEqual(expect.objectContaining({ before: `${2 ** 30}`, after: `${2 ** 31}` }));
  });

  test('takes no text for a flag', () => {
    const flag = `--output-dir=${at('out')}`;
    expect(goldenOf([{ chart: '../chart', release: flag }])).toMatch(/^1 error.*release name/);
    expect(goldenOf([{ chart: '../chart', set: [flag] }])).toContain('outcome = admitted');
    expect(goldenOf([{ chart: '../chart', values: [flag] }])).toMatch(/^1 error.*there is no file/);
    expect(existsSync(at('out'))).toBe(false);
  });

  test('names the template, and the line of its output', () => {
    write({ 'chart/values.yaml': 'memory: 1GB\nname: web\n', 'chart/templates/a.yaml': pod('a', '1Gi') });
    const own = spawnSync('helm', ['template', at('chart'), '-s', 'templates/pod.yaml'], { encoding: 'utf8' });
    const line = own.stdout.split('\n').findIndex((text) => text.includes('1GB')) + 1;
    expect(() => namesIn('chart')).toThrow(`${at('chart/templates/pod.yaml')} (rendered):${line}:`);
  });

  const bad = (text) => ({ 'chart/templates/bad.yaml': text });
  const described = (more) => ({ 'chart/Chart.yaml': CHART['chart/Chart.yaml'] + more });
  test.each([
    [
      /refuses its values: name the tier \(\S+chart.templates.bad.yaml:1\)/,
      bad('{{ required "name the tier" .Values.a }}'),
    ],
    [/refuses its values \(\S+bad.yaml:2\)/, bad('\n{{ fail (printf "%s is weak" .Values.key) }}')],
    [/a template fails \(\S+bad.yaml:1\)/, bad('{{ tpl (cat .Values.key "{{") . }}')],
    [/a template fails/, bad('{{ semver .Values.key }}{{ mustToDate "2006" .Values.key }}')],
    [/\.Values\.a\.b lies below/, bad('{{ .Values.a.b }}')],
    [/a template is not valid \(\S+bad.yaml:1\)/, bad('{{ hunter2 }}')],
    [/output is not YAML \(\S+bad.yaml \(rendered\):4\)/, bad(`${SECRET}  - broken`)],
    [/does not meet its values.schema/, { 'chart/values.schema.json': '{"properties":{"key":{"pattern":"^a$"}}}' }],
    [/values is not valid \(\S+chart.values.yaml\)/, { 'chart/values.yaml': 'key: *hunter2' }],
    [/values is not valid \(\S+own.yaml:2\)/, { 'f/own.yaml': 'a: 1\nkey: hunter2: b' }],
    [/helm dependency build/, described('dependencies: [{name: db, version: 1.0.0}]')],
    [/kubeVersion.*--kube-version 1.34.0/, described('kubeVersion: "<1.20"')],
    [/is a library/, described('type: library')],
    [/KEY=VALUE.*with your --set/, {}, 'key=a,hunter2'],
  ])('fails with one error and no value: %s', (words, files, set = 'key=hunter2') => {
    vi.stubEnv('HELM_DEBUG', 'true');
    write({ 'f/own.yaml': '{}', ...files });
    const said = goldenOf({ chart: '../chart', values: 'own.yaml', set });
    expect(said).toMatch(/^1 error.*helm cannot render/);
    expect(said).toMatch(words);
    expect(said).not.toContain('hunter2');
  });
});

describe.each(['kustomize', 'kubectl'])('a real %s', { timeout: 60_000 }, (program) => {
  const path = pathOf(program);
  beforeEach(() => {
    write({ ...OVERLAY, 'bin/empty': '' });
    if (path) symlinkSync(path, at(`bin/${program}`));
    vi.stubEnv('PATH', at('bin'));
  });

  test.skipIf(lacks(program))('builds a folder, and makes a fixture that follows it', () => {
    expect(namesIn('overlay')).toEqual(['default/prod-web']);
    initFixture({ folder: at('f'), manifests: [at('overlay')] });
    expect(check({ folders: [at('f')] }).ok).toBe(true);
    write({ 'overlay/kustomization.yaml': 'resources: [pod.yaml]\n' });
    expect(check({ folders: [at('f')] }).ok).toBe(false);
  });

  test.skipIf(lacks(program)).each([
    ['resources: [gone.yaml]', /no resource ..gone.yaml/],
    ['resources: [../overlay/broken]', /not YAML \(\S+overlay.broken.bad.yaml:4\)/],
    ['resources: ["file:///absent/hunter2//base?ref=v1"]', /remote base/],
    ['secretGenerator: [{name: a, literals: [hunter2]}]', /generator's literal/],
    ['secretGenerator: [{name: a, literals: [a=hunter2, a=hunter2]}]', /status 1/],
    ['secretGenerator: [{name: a, files: [a=hunter2]}]', /a file that it names is missing/],
    ['secretGenerator: [{name: a, envs: [latin1.env]}]', /generator's literal/],
    ['secretGenerator: [{name: a, envs: [.env]}]', /no file ...env/],
    ['secretGenerator: [{name: a, hunter2}]', /kustomization is not valid/],
    [`patches: [{patch: ${JSON.stringify(`${SECRET}  - broken`)}}]`, /patch is not valid/],
    [`patches: [{patch: ${JSON.stringify(SECRET)}}]`, /matches no object/],
    ['resources: [nameless.yaml]', /no metadata.name \(\S+nameless.yaml\)/],
    ['resources: [secret.yaml, ./secret.yaml]', /twice/],
    ['helmCharts: [{name: chart}]', /--enable-helm/],
    ['transformers: [plugin.yaml]', /needs a plugin/],
  ])('fails with one error and no Secret: %s', (kustomization, words) => {
    const nameless = SECRET.replace('name: key', '');
    write({
      'overlay/kustomization.yaml': kustomization,
      'overlay/nameless.yaml': nameless,
      'overlay/secret.yaml': SECRET,
      'overlay/plugin.yaml': 'apiVersion: own/v1\nkind: Plugin\nmetadata: {name: a}\n',
      'overlay/broken/kustomization.yaml': 'resources: [bad.yaml]',
      'overlay/broken/bad.yaml': `${SECRET}  - broken`,
    });
    writeFileSync(at('overlay/latin1.env'), 'a=hunter2é', 'latin1');
    const said = goldenOf([{ kustomize: '../overlay' }]);
    expect(said).toMatch(new RegExp(`^1 error.*${program} cannot render`));
    expect(said).toMatch(words);
    expect(said).not.toContain('hunter2');
  });
});

test.skipIf(lacks('kustomize'))(
  "a remote base is fetched, and in a hook leaves the commit's index alone",
  { timeout: 60_000 },
  () => {
    const [remote, own] = [scratchRepository(), scratchRepository()];
    const commit = remote.commit(OVERLAY);
    own.commit({ 'kustomization.yaml': `resources: ["file://${remote.root}//overlay?ref=${commit}"]` });
    vi.stubEnv('GIT_INDEX_FILE', join(own.root, '.git/index'));
    expect(render({ manifests: [own.root] }).pods.map(({ name }) => name)).toEqual(['default/prod-web']);
    expect(own.git('ls-files')).toBe('kustomization.yaml');
  },
);

describe('with no such program', () => {
  beforeEach(() => {
    write({ ...CHART, ...OVERLAY });
    vi.stubEnv('PATH', at('bin'));
  });

  test.each([
    [{ chart: '../chart' }, /no helm.*helm template/],
    [{ kustomize: '../overlay' }, /no kustomize or kubectl/],
    ['..', /is a Helm chart, whose files/],
    [{ chart: 'gone' }, /there is no folder/],
    [{ chart: '../chart', kustomize: '../overlay' }, /either/],
    [{ release: 'shop' }, /either/],
    [{ chart: '../chart', namespace: '--debug' }, /name of a namespace/],
    [{ chart: '../chart', value: 'a.yaml' }, /values/],
  ])('%j gets one error', (entry, message) => {
    const said = goldenOf([entry]);
    expect(said).toMatch(/^1 error/);
    expect(said).toMatch(message);
  });

  test("a fixture's plain path to a kustomization stands for its files", () =>
    expect(goldenOf('../overlay')).toContain('pod:default/web outcome = admitted'));

  test('one that hangs is ended', () => {
    write({ 'bin/kustomize': '#!/bin/sh\nexec /bin/sleep 30\n' });
    expect(() => run({ kustomize: at('overlay') }, 0.1)).toThrow('did not finish');
  });

  test('a piped --init says that its copy is frozen', () => {
    const options = { input: pod('web', '64Mi'), env: ENV, encoding: 'utf8' } as const;
    const { status, stderr } = spawnSync(process.execPath, [BIN, 'check', '--init', at('f'), '-'], options);
    expect([status, stderr]).toEqual([0, expect.stringMatching(/frozen copy.*--init FOLDER CHART/s)]);
  });
});
