import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { beforeEach, describe, expect, it } from 'vitest';
import { check, formatCheck } from '../../index.js';
import { lineInTemplate } from '../../input/text/template-lines.js';
import { lacks } from '../../testing/programs.js';
import { scratchFolder } from '../../testing/scratch.js';

let root: string;
beforeEach(() => {
  root = scratchFolder();
});

function write(files) {
  for (const [path, text] of Object.entries<string>(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
}

const pod = (name, containers = '  - {name: app, image: i}\n') =>
  `apiVersion: v1\nkind: Pod\nmetadata:\n  name: ${name}\nspec:\n  containers:\n${containers}`;
const item = (name, rest = '') => `  - name: ${name}\n    image: i\n${rest}`;
const WHOLE = '    resources: {limits: {cpu: 1, memory: 1Gi}}\n';

/** Each result of the SARIF as its file, and the text of its line unless that is the first. */
function placesOf(manifests) {
  const node = { kubernetes: '1.34', runtime: 'runc@1.4', machine: 'cpus=8,memory=8Gi', set: 'cgroupDriver=systemd' };
  const assert = [{ pod: '*', qosClass: 'Guaranteed' }];
  write({ 'f/cgplan.yaml': JSON.stringify({ version: 1, manifests, node, golden: false, assert }) });
  const pathOf = (file) => (file.endsWith(')') ? undefined : relative(root, file));
  const { runs } = JSON.parse(formatCheck(check({ folders: [join(root, 'f')] }), { format: 'sarif', pathOf }));
  return runs[0].results
    .map(({ locations: [{ physicalLocation }] }) => {
      const [file, line] = [physicalLocation.artifactLocation.uri, physicalLocation.region.startLine];
      return line === 1 ? file : `${file} ${readFileSync(join(root, file), 'utf8').split('\n')[line - 1].trim()}`;
    })
    .sort();
}

describe('a line of a template', () => {
  const log = { list: 'containers', index: 1, name: 'log' };
  const first = { list: 'containers', index: 0, name: 'log' };

  it.each([
    ['a container by its name', pod('db', item('app') + item('log')), log, 9],
    ['the first container', pod('{{ .x }}', item('{{ .Chart.Name }}')), first, 7],
    ['a variable of that name', pod('db', item('app', '    env:\n    - name: log\n')), log, 2],
    ['a name that an action may give too', pod('db', item('app') + item('{{ .x }}') + item('log')), log, 2],
    ['two branches', pod('db', `{{ if .x }}\n${item('log')}{{ else }}\n${item('log')}{{ end }}\n`), first, 2],
    ['the object of that name', `${pod('web')}---\n${pod('"db" # ours')}`, undefined, 10],
    ['two objects that may have it', `${pod('{{ .x }}')}---\n${pod('db')}`, undefined, undefined],
    ['a comment', `{{/*\nkind: Pod\n*/}}\n${pod('db')}`, undefined, 5],
    ['an included object', `{{ include "lib.pod" . }}\n---\n${pod('db')}`, undefined, undefined],
    ['an included part', `{{- if .on }}\n${pod('db')}  {{- include "x" . | nindent 2 }}\n{{- end }}\n`, undefined, 3],
  ])('with %s', (_, template, container, line) => {
    expect(lineInTemplate(template, { kind: 'Pod', name: 'db', container })).toBe(line);
  });
});

describe.skipIf(lacks('helm'))('a failure in a chart', { timeout: 60_000 }, () => {
  const chart = (name) => `apiVersion: v2\nname: ${name}\nversion: 0.1.0\n`;

  it('is at the template, or at the archive that holds it', () => {
    write({
      'c/Chart.yaml': chart('shop'),
      'c/templates/db.yaml': `{{- $x := 1 }}\n\n${pod('ok', item('app', WHOLE))}---\n${pod('db', item('app', WHOLE) + item('log'))}`,
      'c/charts/open/Chart.yaml': chart('open'),
      'c/charts/open/templates/p.yaml': pod('open', item('{{ .Chart.Name }}')),
      'c/charts/packed/Chart.yaml': chart('packed'),
      'c/charts/packed/templates/p.yaml': pod('packed'),
    });
    spawnSync('helm', ['package', 'packed'], { cwd: join(root, 'c/charts') });
    rmSync(join(root, 'c/charts/packed'), { recursive: true });
    expect(placesOf({ chart: '../c' })).toEqual([
      'c/charts/open/templates/p.yaml - name: {{ .Chart.Name }}',
      'c/charts/packed-0.1.0.tgz',
      'c/templates/db.yaml - name: log',
    ]);
  });

  it('is there for bad input too', () => {
    const bad = item('app', '    resources: {limits: {cpu: lots}}\n');
    write({ 'c/Chart.yaml': chart('shop'), 'c/templates/db.yaml': pod('db', bad) });
    expect(placesOf({ chart: '../c' })).toEqual(['c/templates/db.yaml - name: app']);
  });
});

describe.skipIf(lacks('kustomize'))('a failure in a kustomization', { timeout: 60_000 }, () => {
  it('is at the container in its base or its patch, and otherwise at the kustomization', () => {
    const rename = '{target: {name: old}, patch: "- {op: replace, path: /metadata/name, value: new}"}';
    write({
      'base/kustomization.yaml': 'nameSuffix: -b\nresources: [pods.yaml]\n',
      'base/pods.yaml': `${pod('web', item('app', WHOLE) + item('log'))}---\n${pod('db', item('pg', WHOLE))}---\n${pod('old')}`,
      'o/kustomization.yaml': `namePrefix: p-\nnamespace: prod\nresources: [../base]\npatches: [{path: less.yaml}, ${rename}]\n`,
      'o/less.yaml': pod('db', '  - name: pg\n    resources: {requests: {cpu: 500m}}\n'),
    });
    expect(placesOf({ kustomize: '../o' })).toEqual([
      'base/pods.yaml - name: log',
      'o/kustomization.yaml',
      'o/less.yaml - name: pg',
    ]);
  });
});
