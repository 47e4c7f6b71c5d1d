import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { StoredPod } from '../pod/pod.js';
import { HOSTNAME_LABEL, ZONE_LABEL } from '../pod/scheduling.js';
import type { Resident } from './cluster.js';
import { hasRoom } from './filters.js';
import { amounts, mapOf, nodeOf, podOf, schedulerOf, selecting, source, specOf } from './testing/build.js';
import { PlainRules } from './testing/plain.js';
import { scoresOf } from './testing/scores.js';

const pick = fc.constantFrom;
const maybe = <T>(value: fc.Arbitrary<T>) => fc.option(value, { nil: undefined, freq: 3 });
/** Usually empty. */
const few = <T>(item: fc.Arbitrary<T>) =>
  fc.oneof(
    { weight: 3, arbitrary: fc.constant([] as T[]) },
    { weight: 1, arbitrary: fc.array(item, { minLength: 1, maxLength: 2 }) },
  );

const app = pick('a', 'b', 'c');
const topologyKey = pick(HOSTNAME_LABEL, HOSTNAME_LABEL, ZONE_LABEL, ZONE_LABEL, 'rack');
const labelSelector = fc.oneof(
  { weight: 6, arbitrary: app.map((name) => selecting({ app: name })) },
  {
    weight: 1,
    arbitrary: pick(
      undefined,
      [],
      [{ key: 'app', operator: 'NotIn', values: ['a'] }],
      [{ key: 'app', operator: 'In', values: ['a', 'b', 'a'] }],
    ),
  },
);
const term = fc.record({
  labelSelector,
  topologyKey,
  namespaces: pick([], [], ['other']),
  namespaceSelector: pick(undefined, undefined, [], selecting({ 'kubernetes.io/metadata.name': 'default' })),
});
const terms = fc.record({ required: few(term), preferred: few(fc.record({ weight: pick(1, 30, 100), term })) });
const constraint = fc.record({
  labelSelector,
  topologyKey,
  maxSkew: pick(1, 2),
  whenUnsatisfiable: pick('DoNotSchedule', 'ScheduleAnyway'),
  minDomains: pick(undefined, undefined, 3),
  nodeAffinityPolicy: pick(undefined, 'Ignore'),
  nodeTaintsPolicy: pick(undefined, 'Honor'),
});
const inZone = (zone: string) => ({ matchExpressions: selecting({ [ZONE_LABEL]: zone }), matchFields: [] });

const template = fc
  .record({
    app,
    namespace: pick('default', 'default', 'default', 'other'),
    owned: fc.boolean(),
    terminating: pick(false, false, false, false, true),
    requests: pick<Record<string, string>[]>(
      {},
      { cpu: '300m' },
      { cpu: '1', memory: '1Gi' },
      { cpu: '1500m' },
      { memory: '3Gi' },
    ),
    hostPort: pick(undefined, undefined, undefined, 80),
    spec: fc.record({
      priority: pick(0, 0, 5, 10),
      nodeSelector: pick(mapOf({}), mapOf({}), mapOf({}), mapOf({ [ZONE_LABEL]: 'x' })),
      tolerations: pick([], [{ operator: 'Exists' }]),
      topologySpreadConstraints: few(constraint),
      affinity: fc.record({
        node: maybe(
          fc.record({ preferred: few(fc.record({ weight: pick(5, 50), term: pick('x', 'y').map(inZone) })) }),
        ),
        pod: maybe(terms),
        antiPod: maybe(terms),
      }),
    }),
  })
  .map(({ app, namespace, owned, terminating, requests, hostPort, spec }) =>
    podOf(app, specOf(requests, spec, hostPort), {
      namespace,
      terminating,
      owner: owned ? { kind: 'ReplicaSet', name: app } : undefined,
    }),
  );

const nodes = fc
  .array(
    fc.record({
      zone: pick('x', 'x', 'y', 'y', 'z', undefined),
      rack: maybe(pick('1', '2', '3', '4', '5', '6')),
      host: pick('own', 'own', 'own', 'own', 'own', 'own', 'shared', 'none'),
      cpu: pick('2', '4', '4'),
      taints: pick([], [], [], [{ key: 't', effect: 'NoSchedule' }], [{ key: 't', effect: 'PreferNoSchedule' }]),
    }),
    { minLength: 1, maxLength: 12, size: 'max' },
  )
  .map((list) =>
    list.map(({ zone, rack, host, cpu, taints }, i) =>
      nodeOf(`n${i}`, zone, {
        labels: mapOf({
          ...(zone && { [ZONE_LABEL]: zone }),
          ...(rack && { rack }),
          ...(host !== 'none' && { [HOSTNAME_LABEL]: host === 'own' ? `n${i}` : host }),
        }),
        allocatable: amounts({ cpu, memory: '8Gi', pods: '6' }),
        taints,
      }),
    ),
  );

/** Which template arrives next, or which resident leaves. */
const events = fc.array(fc.record({ which: fc.nat(40), leaves: pick(false, false, false, false, true) }), {
  minLength: 15,
  maxLength: 40,
});

const podDisruptionBudgets = [
  {
    name: 'a',
    namespace: 'default',
    selector: selecting({ app: 'a' }),
    disruptionsAllowed: 1,
    disruptedPods: [],
    source,
  },
  { name: 'b', namespace: 'default', selector: selecting({ app: 'b' }), minAvailable: 2, disruptedPods: [], source },
];

const total = (scores: Record<string, number>) => Object.values(scores).reduce((a, b) => a + b);

test('what is kept between pods gives the answers of a scheduler that keeps nothing', () => {
  const seen = { placed: 0, pending: 0, nominated: 0 };
  const property = fc.property(
    nodes,
    fc.array(template, { minLength: 1, maxLength: 4 }),
    events,
    (list, templates, steps) => {
      const kept = schedulerOf(list, { podDisruptionBudgets });
      const residents: Resident[] = [];
      for (const [step, { which, leaves }] of steps.entries()) {
        if (leaves) {
          for (const resident of residents.splice(which % (residents.length || 1), 1)) kept.cluster.unbind(resident);
          continue;
        }
        const pod: StoredPod = { ...templates[which % templates.length]!, name: `p${step}` };
        const fresh = schedulerOf(list, { podDisruptionBudgets });
        for (const resident of residents) fresh.cluster.bind(resident.pod, resident.node);

        const plain = new PlainRules(
          list,
          residents.map((resident) => ({ pod: resident.pod, node: list[resident.node]! })),
          pod,
        );
        const feasible = list.filter((node, i) => hasRoom(fresh.planFor(pod), i) && plain.allows(node));
        expect(kept.feasible({ pod }).map((i) => list[i])).toEqual(feasible);

        const [spread, affinity] = [plain.spreadScores(feasible), plain.affinityScores(feasible)];
        const own = scoresOf(fresh, pod);
        const totals = feasible.map(({ name }, i) =>
          total({ ...own[name], PodTopologySpread: 2 * spread[i]!, InterPodAffinity: 2 * affinity[i]! }),
        );
        expect(Object.values(scoresOf(kept, pod)).map(total)).toEqual(totals);
        const chosen = kept.choose({ pod });
        expect(list[chosen ?? -1]?.name).toBe(feasible[totals.indexOf(Math.max(...totals))]?.name);

        if (chosen !== undefined) {
          residents.push(kept.cluster.bind(pod, chosen));
          seen.placed++;
          continue;
        }
        const [got, want] = [kept, fresh].map((scheduler) => {
          const nomination = scheduler.nominate({ pod });
          return {
            message: scheduler.message({ pod }),
            node: nomination?.node,
            victims: nomination?.victims.map((victim) => victim.pod.name),
          };
        });
        expect(got).toEqual(want);
        seen[got!.victims ? 'nominated' : 'pending']++;
      }
    },
  );
  fc.assert(property, { seed: 9, numRuns: 100 });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(15);
}, 60_000);
