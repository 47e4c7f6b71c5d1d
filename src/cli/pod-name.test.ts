import { expect, it } from 'vitest';
import { podAmong } from './pod-name.js';
import { cgplan } from './testing/cgplan.js';

it.each([
  ['web', true, [[], 'web']],
  ['pod web', true, [[], 'web']],
  ['pod/web -', false, [['-'], 'web']],
  ['examples ml/web', false, [['examples'], 'ml/web']],
  ['web', false, [['web']]],
  ['pods.jsn', true, [['pods.jsn']]],
  ['web db', true, [['web', 'db']]],
  ['examples', true, [['examples']]],
])('reads "%s", live: %s', (line, isLive, expected) => {
  expect(podAmong(line.split(' '), isLive)).toEqual(expected);
});

it('explains the pod that is named beside a file', () => {
  expect(cgplan(['explain', 'trainer', 'examples/gpu/cluster.yaml']).stdout).toMatch(/^ml\/trainer was rejected/);
});
