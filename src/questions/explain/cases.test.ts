/** Six things that surprise people on real nodes. The first four are replayed from recordings. */
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { manifestOf as podOf } from '../../kubelet/managers/testing/rig.js';
import { pod } from '../testing/ask.js';
import { explained, renderedAfter } from './testing/apply.js';

function recorded(name: string) {
  const { node, steps } = JSON.parse(
    readFileSync(`fixtures/recordings/node/report-${name}-1.36.json`, 'utf8'),
  ).scenario;
  const optionsWith = (kubelet: object) => ({
    machine: [`fixtures/recordings/${node.machine}`],
    kubelet: [{ name: 'kubelet.json', text: JSON.stringify(kubelet) }],
  });
  return {
    pods: steps.flatMap(({ create }) => create ?? []),
    options: optionsWith(node.kubelet),
    laterOptions: optionsWith(steps.at(-1).restartKubelet?.kubelet),
  };
}

const outcomesOf = ({ pods }) => pods.map(({ outcome }) => outcome);

test('a 1-CPU init container strands its pod while a whole NUMA node is free', () => {
  const { pods, options } = recorded('init-container-strands-pod');
  const two = pods.slice(0, 2);
  const { rejection, fixes, kinds, text, ok } = explained(two, { ...options, pod: 'second' });
  expect(ok).toBe(false);
  expect(rejection).toMatchObject({
    container: 'app',
    causes: [{ kind: 'tied-by-init-container', resource: 'cpu', numaNodes: [0], shortfall: 4000 }],
    supplies: [{ resource: 'cpu', wanted: 5000, nodes: [{ free: 1000 }, { free: 8000 }] }],
    inTheWay: [{ pod: 'default/first', amount: 5000, numaNodes: [0] }],
  });
  expect(text).toContain('init container setup got CPUs on NUMA node 0');
  expect(text).toContain('NUMA node 1, with 8 free, is never considered');
  expect(kinds).toEqual(['scope', 'policy', 'fractional-init', 'smaller-request', 'remove-pod']);
  expect(fixes[2].steps[0].summary).toContain('init container setup 900m');
  for (const fix of fixes) expect(renderedAfter(two, options, 'second', fix).ok).toBe(true);
});

test('where those fixes would cost a later pod its place, they say so and come last', () => {
  const { pods, options } = recorded('init-container-strands-pod');
  const { fixes, kinds } = explained(pods, { ...options, pod: 'second' });
  expect(kinds).toEqual(['smaller-request', 'remove-pod', 'scope', 'policy', 'fractional-init']);
  expect(fixes.map(({ displaces }) => displaces?.join())).toEqual([
    undefined,
    undefined,
    ...Array(3).fill('default/fractional-init'),
  ]);
  expect(outcomesOf(renderedAfter(pods, options, 'second', fixes[2])).slice(0, 3)).toEqual([
    'admitted',
    'admitted',
    'rejected',
  ]);
});

test.each(['large', 'large-fractional'])('a 256Mi pod makes the 9Gi pod %s impossible', (name) => {
  const { pods, options } = recorded('memory-groups');
  const { rejection, fixes, text } = explained(pods, { ...options, pod: name });
  expect(rejection).toMatchObject({
    causes: [{ kind: 'memory-group', resource: 'memory', numaNodes: [0] }],
    inTheWay: [{ pod: 'default/small', amount: 256 * 2 ** 20 }],
  });
  expect(text).toContain('it must span nodes 0-1');
  expect(text).toContain('pod default/small (256Mi) has memory pinned to node 0 alone');
  expect(text).toContain('from 9Gi to 7680Mi');
  // With a whole CPU, restricted refuses the pod even on an empty node.
  expect(fixes.some(({ steps }) => steps[0].removes === 'default/small')).toBe(name === 'large-fractional');
  for (const fix of fixes) {
    expect(renderedAfter(pods, options, name, fix).pods).toContainEqual(
      expect.objectContaining({ name: `default/${name}`, outcome: 'admitted' }),
    );
  }
});

test('an injected init container without resources unpins the pod', () => {
  const { pods, options } = recorded('memory-groups');
  const { placement, fixes, ok } = explained(pods, { ...options, pod: 'not-pinned' });
  expect(ok).toBe(true);
  expect(placement.containers[1]).toMatchObject({
    kind: 'shared',
    why: 'only Guaranteed pods are pinned, and this one is Burstable, because init container injected has no cpu limit',
  });
  expect(fixes[0].steps).toMatchObject([
    { summary: expect.stringContaining('init container injected (cpu: 100m, memory: 64Mi)') },
  ]);
  const { cgroups } = renderedAfter(pods, options, 'not-pinned', fixes[0]);
  expect(cgroups['container:default/not-pinned/app'].files['cpuset.cpus']).toBe('3');
});

test('the kubelet does not start because reservedMemory names huge pages', () => {
  const { pods, laterOptions } = recorded('memory-groups');
  const { ok, startProblems, fixes, text } = explained(pods.slice(0, 1), laterOptions);
  expect(ok).toBe(false);
  expect(startProblems).toMatchObject([{ location: { field: 'reservedMemory[0].limits.hugepages-2Mi' } }]);
  expect(text).toContain('the total amount "10Mi" of type "hugepages-2Mi" is not equal to the value "0"');
  expect(text).toContain('cannot name huge pages');
  expect(fixes).toMatchObject([{ steps: [{ set: ['reservedMemory=[{numaNode: 0, limits: {memory: 1Gi}}]'] }] }]);
  expect(renderedAfter(pods.slice(0, 1), laterOptions, 'small', fixes[0]).ok).toBe(true);
});

test('four GPUs are free, but on different NUMA nodes', () => {
  const pods = Object.entries({ a: 3, b: 3, train: 4 }).map(([name, count]) =>
    podOf(name, { app: { cpu: 2, memory: '1Gi', 'nvidia.com/gpu': count } }),
  );
  const options = { kubelet: ['static'], device: ['nvidia.com/gpu=5@0,5@1'] };
  const { rejection, fixes, kinds, text } = explained(pods, { ...options, pod: 'train' });
  expect(rejection.causes).toMatchObject([{ kind: 'fragmented', resource: 'nvidia.com/gpu', shortfall: 2 }]);
  expect(rejection.inTheWay.map(({ pod, numaNodes }) => `${pod} ${numaNodes}`)).toEqual(['default/a 0', 'default/b 1']);
  expect(text).toContain('4 are free, but on different NUMA nodes: 2 on node 0 and 2 on node 1');
  expect(kinds).toEqual(['policy', 'smaller-request', 'remove-pod', 'remove-pod']);
  expect(fixes[0]).toMatchObject({
    steps: [{ set: ['topologyManagerPolicy=best-effort'] }],
    result: expect.stringContaining('nvidia.com/gpu on NUMA nodes 0-1'),
  });
  for (const fix of fixes) expect(renderedAfter(pods, options, 'train', fix).ok).toBe(true);
});

test('Burstable pods run on the reserved CPUs until strict-cpu-reservation is set', () => {
  const pods = [pod('web', { requests: { cpu: '500m' } })];
  const options = { machine: ['vm-2s-16'], kubelet: ['static'] };
  const { fixes, text } = explained(pods, { ...options, pod: 'web' });
  expect(text).toContain('The shared pool includes the reserved CPUs 0-1');
  expect(fixes).toMatchObject([{ steps: [{ set: ['cpuManagerPolicyOptions.strict-cpu-reservation=true'] }] }]);
  expect(renderedAfter(pods, options, 'web', fixes[0]).cgroups['container:default/web/app'].files['cpuset.cpus']).toBe(
    '2-15',
  );
  const after = explained(pods, { ...options, pod: 'web', set: fixes[0].steps[0].set });
  expect([after.fixes, after.placement.notes]).toEqual([[], []]);
});
