import { expect, it } from 'vitest';
import { readComparison } from '../../questions/diff/steps.js';
import { readManifests } from '../manifests/read.js';
import { renderablesOf } from './rendered.js';
import { filesOf, problemsOf } from './testing/files.js';

const CHARTS = { 'a/Chart.yaml': 'name: a', 'b/Chart.yaml': 'name: b' };

it.each([
  [true, 'replicaCount: 3\n'],
  [true, '\uFEFF---\r\nkind: DaemonSet\r\nextraObjects:\r\n  - apiVersion: v1\r\n'],
  [true, '# nothing yet\n'],
  [true, '{"replicaCount": 3}'],
  [false, '{"node": {"nodeName": "a"}, "pods": []}'],
  [false, ''],
  [false, 'kind: Pod\nmetadata: {name: web}\n'],
  [false, '  apiVersion: v1\n  kind: List\n'],
  [false, '{"kubeletconfig": {}}'],
  [false, 'a: 1\n---\nkind: Pod\n'],
  [false, 'Error from server (Forbidden): daemonsets.apps is forbidden\n'],
  [false, 'a: [\n'],
])('takes a file for values: %s, %j', (isValues, text) => {
  expect(renderablesOf(['a', 'v.yaml'], filesOf({ ...CHARTS, 'v.yaml': text }))).toEqual(
    isValues ? [{ chart: 'a', values: ['v.yaml'] }] : [{ chart: 'a' }, 'v.yaml'],
  );
});

it('takes values in JSON', () => {
  expect(renderablesOf(['a', 'v.json'], filesOf({ ...CHARTS, 'v.json': '{"n": 1}' }))).toHaveLength(1);
});

it('gives values to the last chart before them', () => {
  const files = filesOf({ ...CHARTS, 'x.yaml': 'n: 1', 'y.yaml': 'n: 2' });
  expect(renderablesOf(['y.yaml', 'a', 'x.yaml', 'b', '-', 'x.yaml', 'y.yaml'], files)).toEqual([
    'y.yaml',
    { chart: 'a', values: ['x.yaml'] },
    { chart: 'b', values: ['x.yaml', 'y.yaml'] },
    '-',
  ]);
});

it('renders a chart once for each side of an upgrade', () => {
  const versions = [];
  const render = ({ kubernetes }) => {
    versions.push(kubernetes);
    return new TextEncoder().encode(`{apiVersion: v1, kind: ConfigMap, metadata: {name: v${kubernetes}}}`);
  };
  readComparison({ manifests: ['a'], kubernetes: '1.31' }, { kubernetes: '1.37' }, { ...filesOf(CHARTS), render });
  expect(versions).toEqual(['1.31.0', '1.37.0']);
});

it('tells how to write versions that are given as paths', () => {
  const [{ remedy }] = problemsOf(() => readComparison({ manifests: ['1.31', '1.37'] }, {}, filesOf()));
  expect(remedy).toContain('--kubernetes 1.31 --to-kubernetes 1.37');
});

it.each([
  [0, 'test', {}],
  [0, 'test-success', {}],
  [1, 'test, post-install', {}],
  [1, 'test', { uid: 'u' }],
])('counts %i pod for the hook %s %j', (count, hook, more) => {
  const metadata = { name: 'probe', annotations: { 'helm.sh/hook': hook }, ...more };
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata, spec: { containers: [{ name: 'c', image: 'x' }] } };
  expect(readManifests([{ name: 'out.json', text: JSON.stringify(pod) }]).workloads).toHaveLength(count);
});
