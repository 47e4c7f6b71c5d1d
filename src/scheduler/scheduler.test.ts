import { describe, expect, test } from 'vitest';
import type { PodDisruptionBudget } from '../pod/objects.js';
import type { StoredPod } from '../pod/pod.js';
import { HOSTNAME_LABEL, ZONE_LABEL } from '../pod/scheduling.js';
import type { Scheduler } from './scheduler.js';
import { mapOf, nodeOf, podOf, schedulerOf, selecting, source, specOf } from './testing/build.js';
import { scoresOf } from './testing/scores.js';

const zoned = () => [nodeOf('n0', 'x'), nodeOf('n1', 'x'), nodeOf('n2', 'y')];
const column = (scheduler: Scheduler, pod: StoredPod, plugin: string) =>
  Object.values(scoresOf(scheduler, pod)).map((scores) => scores[plugin]);
const near = (app: string, topologyKey: string) => ({ labelSelector: selecting({ app }), topologyKey, namespaces: [] });

describe('soft spread', () => {
  // Hosts weigh ln 5 and zones ln 4, plus 2 + 4 for the skews: n0 has 12, n1 9 and n2 6.
  const DEFAULT_SCORES = [100, 150, 200];

  test.each([
    ['a ReplicaSet', 'ReplicaSet', [], DEFAULT_SCORES],
    [
      'a Service',
      'Job',
      [{ name: 'web', namespace: 'default', selector: mapOf({ app: 'web' }), source }],
      DEFAULT_SCORES,
    ],
    [
      "another namespace's Service",
      'Job',
      [{ name: 'web', namespace: 'other', selector: mapOf({ app: 'web' }), source }],
      [0, 0, 0],
    ],
    ['a Job alone', 'Job', [], [0, 0, 0]],
  ])('by default, for the pods of %s', (_, kind, services, expected) => {
    const scheduler = schedulerOf(zoned(), { services });
    const pod = podOf('web', specOf(), { owner: { kind, name: 'web' } });
    scheduler.cluster.bind(pod, 0);
    scheduler.cluster.bind(pod, 0);
    expect(column(scheduler, pod, 'PodTopologySpread')).toEqual(expected);
  });

  test('counts no pod that is being deleted, and gives 0 to a node without the label', () => {
    const scheduler = schedulerOf([...zoned(), nodeOf('n3')]);
    const constraint = { ...near('web', ZONE_LABEL), maxSkew: 1, whenUnsatisfiable: 'ScheduleAnyway' };
    const pod = podOf('web', specOf({}, { topologySpreadConstraints: [constraint] }));
    scheduler.cluster.bind(pod, 0);
    scheduler.cluster.bind({ ...pod, terminating: true }, 2);
    expect(column(scheduler, pod, 'PodTopologySpread')).toEqual([0, 0, 200, 0]);
  });
});

describe('preferred pod affinity', () => {
  test('adds the weights of affinity and takes off those of anti-affinity', () => {
    const scheduler = schedulerOf(zoned());
    scheduler.cluster.bind(podOf('db'), 0);
    const affinity = {
      pod: { preferred: [{ weight: 40, term: near('db', ZONE_LABEL) }] },
      antiPod: { preferred: [{ weight: 30, term: near('db', HOSTNAME_LABEL) }] },
    };
    expect(column(scheduler, podOf('web', specOf({}, { affinity })), 'InterPodAffinity')).toEqual([50, 200, 0]);
  });

  test("a bound pod's terms act on a newcomer that has none", () => {
    const scheduler = schedulerOf(zoned());
    const web = podOf('web');
    expect(scheduler.choose({ pod: web })).toBe(0);
    const affinity = { pod: { required: [near('web', HOSTNAME_LABEL)], preferred: [] } };
    scheduler.cluster.bind(podOf('cache', specOf({}, { affinity })), 2);
    expect(scheduler.choose({ pod: web })).toBe(2);
  });
});

test.each([
  ['1.34', 75],
  ['1.35', 75],
  ['1.36', 62],
  ['1.37', 62],
] as const)('in %s, half the CPUs of an empty node have a balance score of %i', (minor, expected) => {
  const scheduler = schedulerOf([nodeOf('n0')], {}, minor);
  expect(column(scheduler, podOf('web', specOf({ cpu: '2' })), 'NodeResourcesBalancedAllocation')).toEqual([expected]);
});

test('a node that is passed over loses ties, but still wins on score', () => {
  const scheduler = schedulerOf(zoned());
  const pod = podOf('web', specOf({ cpu: '1' }));
  scheduler.passOver(pod, 0);
  expect(scheduler.choose({ pod })).toBe(1);
  scheduler.cluster.bind(pod, 1);
  scheduler.cluster.bind(pod, 2);
  expect(scheduler.choose({ pod })).toBe(0);
});

test('a pod for one node is judged there alone', () => {
  const scheduler = schedulerOf(zoned());
  const pod = podOf('agent', specOf({ cpu: '3' }));
  scheduler.cluster.bind(pod, 1);
  expect(scheduler.choose({ pod, only: 2 })).toBe(2);
  expect(scheduler.choose({ pod, only: 1 })).toBeUndefined();
  expect(scheduler.message({ pod, only: 1 })).toBe(
    "0/3 nodes are available: 1 Insufficient cpu, 2 node(s) didn't satisfy plugin(s) [NodeAffinity]. no new claims to deallocate, " +
      'preemption: 0/3 nodes are available: 1 No preemption victims found for incoming pod, 2 Preemption is not helpful for scheduling.',
  );
});

test.each<[Partial<PodDisruptionBudget>, number[]]>([
  [{ disruptionsAllowed: 1 }, [0, 1, 1]],
  [{ minAvailable: 1 }, [0, 0, 1]],
  [{ minAvailable: '50%' }, [0, 1, 1]],
  [{ maxUnavailable: '50%' }, [0, 0, 1]],
  [{ maxUnavailable: 0 }, [1, 1, 1]],
  [{ maxUnavailable: 0, selector: [] }, [0, 0, 0]],
])('three evictions in turn under the budget %j break it as %j', (stated, expected) => {
  const budget = {
    name: 'web',
    namespace: 'default',
    selector: selecting({ app: 'web' }),
    disruptedPods: [],
    source,
    ...stated,
  };
  const scheduler = schedulerOf(zoned(), { podDisruptionBudgets: [budget] });
  for (const node of [0, 1, 2]) scheduler.cluster.bind(podOf('web', specOf({ cpu: '4' })), node);
  const pod = podOf('urgent', specOf({ cpu: '4' }, { priority: 1 }));
  const broken = expected.map(() => {
    const { node, victims, overBudget } = scheduler.nominate({ pod })!;
    for (const victim of victims) scheduler.evict(victim);
    scheduler.cluster.bind(pod, node);
    return overBudget;
  });
  expect(broken).toEqual(expected);
});
