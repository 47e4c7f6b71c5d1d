import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { storedResources } from './stored-resources.js';
import { ALLOCATABLE, accepted, container, patchOf, podOf, refused, serverOf } from './testing/cluster.js';

type Setup = Parameters<typeof serverOf>[0];

function resize(spec: object, patch: object, setup: Setup = {}, metadata: object = {}) {
  const server = serverOf(setup);
  return server.resize(accepted(server.create(podOf(spec, metadata))), patchOf(patch), ALLOCATABLE);
}

const LIMITS = { limits: { cpu: 2, memory: '4Gi' } };
const POD_LEVEL = { resources: LIMITS, containers: [container('app')] };
const GUARANTEED = { containers: [container('app', LIMITS)] };
const ofApp = (resources: object | null) => ({ spec: { containers: [{ name: 'app', resources }] } });
const BOTH = { requests: { cpu: '4' }, limits: { cpu: '4' } };

describe('the corrected patch', () => {
  it('moves the request with the limit, at either level', () => {
    expect(refused(resize(POD_LEVEL, { spec: { resources: { limits: { cpu: 4 } } } })).correctedPatch).toEqual({
      spec: { resources: BOTH },
    });
    expect(refused(resize(GUARANTEED, ofApp({ limits: { cpu: 4 } }))).correctedPatch).toEqual(ofApp(BOTH));
    expect(refused(resize(GUARANTEED, ofApp({ requests: { cpu: 4 } }))).correctedPatch).toEqual(ofApp(BOTH));
  });

  it('is not offered unless it would be accepted', () => {
    expect(refused(resize(GUARANTEED, ofApp({ limits: { cpu: 65 } }))).correctedPatch).toBeUndefined();
    expect(
      refused(resize(GUARANTEED, ofApp({ requests: { cpu: 3 }, limits: { cpu: 4 } }))).correctedPatch,
    ).toBeUndefined();
    expect(
      refused(resize(POD_LEVEL, { spec: { resources: { limits: { cpu: 4 } } } }, { minor: '1.34' })).correctedPatch,
    ).toBeUndefined();
  });

  it('is accepted as it is printed', () => {
    const list = fc.record(
      { cpu: fc.constantFrom(1, 2, '2500m', null), memory: fc.constantFrom('1Gi', '4Gi', '8G') },
      { requiredKeys: [] },
    );
    const block = fc.record({ requests: list, limits: list }, { requiredKeys: [] });
    let offered = 0;
    const property = fc.property(fc.boolean(), block, (podLevel, resources) => {
      const spec = podLevel ? POD_LEVEL : GUARANTEED;
      const verdict = resize(spec, podLevel ? { spec: { resources } } : ofApp(resources));
      if (verdict.accepted || !verdict.correctedPatch) return;
      offered++;
      expect(accepted(resize(spec, JSON.parse(JSON.stringify(verdict.correctedPatch)))).qosClass).toBe('Guaranteed');
    });
    fc.assert(property, { seed: 5, numRuns: 200 });
    expect(offered).toBeGreaterThan(30);
  });
});

describe('pod-level resize', () => {
  const patch = { spec: { resources: BOTH } };
  const ALL_ON = { InPlacePodLevelResourcesVerticalScaling: true, NodeDeclaredFeatures: true };

  it('needs its gates turned on in 1.35', () => {
    const { errors, problems } = refused(resize(POD_LEVEL, patch, { minor: '1.35' }));
    expect(errors).toEqual([
      expect.stringMatching(/^\[\]: Forbidden: resize of pods with pod-level resources is forbidden when/),
    ]);
    expect(problems[0]?.remedy).toBe('Turn on InPlacePodLevelResourcesVerticalScaling and NodeDeclaredFeatures.');
    expect(storedResources(accepted(resize(POD_LEVEL, patch, { minor: '1.35', gates: ALL_ON }))).pod?.limits?.cpu).toBe(
      '4',
    );
  });

  it.each(['InPlacePodLevelResourcesVerticalScaling', 'NodeDeclaredFeatures', 'PodLevelResources'])(
    'is dropped from a patch without %s',
    (gate) => {
      const verdict = resize(GUARANTEED, { spec: { resources: LIMITS } }, { gates: { [gate]: false } });
      expect(verdict).toMatchObject({
        pod: { spec: { resources: undefined } },
        warnings: [{ id: 'pod-level-resources-dropped' }],
      });
    },
  );

  it('has no subresource without InPlacePodVerticalScaling', () => {
    expect(
      refused(resize(GUARANTEED, ofApp(BOTH), { minor: '1.34', gates: { InPlacePodVerticalScaling: false } })).code,
    ).toBe(404);
  });

  it('survives a patch that removes it, from 1.37', () => {
    expect(accepted(resize(POD_LEVEL, { spec: { resources: null } }, { minor: '1.37' })).spec.resources).toBeDefined();
  });

  it('cannot be added empty, even where the class stays', () => {
    expect(refused(resize({ containers: [container('app')] }, { spec: { resources: {} } })).errors).toEqual([
      'spec: Forbidden: only cpu and memory resources are mutable',
    ]);
  });
});

describe('strategic merge', () => {
  const three = { containers: ['a', 'b', 'c'].map((name) => container(name, { requests: { cpu: 1 } })) };
  const named = (...names: string[]) => names.map((name) => ({ name }));

  it('reorders the containers that a patch lists out of order', () => {
    expect(refused(resize(three, { spec: { containers: named('c', 'b') } })).fields).toEqual([
      'spec.containers[1].name',
      'spec.containers[2].name',
    ]);
    expect(refused(resize(three, { spec: { containers: named('c', 'a') } })).fields).toHaveLength(3);
  });

  it('follows $setElementOrder', () => {
    const patch = (...order: string[]) => ({
      spec: { '$setElementOrder/containers': named(...order), containers: named('b') },
    });
    expect([resize(three, patch('a', 'b', 'c')).accepted, resize(three, patch('b', 'a', 'c')).accepted]).toEqual([
      true,
      false,
    ]);
  });

  it.each([
    [{ limits: { $patch: 'replace', cpu: 2 } }],
    [{ limits: { $patch: 'delete' } }],
    [{ $patch: 'replace', requests: LIMITS.limits }],
    [{ $patch: 'delete' }],
  ])('removes by the directive in %j', (resources) => {
    expect(refused(resize(GUARANTEED, ofApp(resources))).fields).toContain('spec.containers[0].resources.limits');
  });
});

describe('what cannot be resized', () => {
  it('a static pod', () => {
    const metadata = { annotations: { 'kubernetes.io/config.source': 'file' } };
    expect(refused(resize(GUARANTEED, ofApp(BOTH), {}, metadata)).errors).toEqual([
      '[]: Forbidden: static pods cannot be resized',
    ]);
  });

  it('a container with claims, before 1.37', () => {
    const spec = {
      containers: [container('app', { ...LIMITS, claims: [{ name: 'gpu' }] })],
      resourceClaims: [{ name: 'gpu', resourceClaimName: 'gpu' }],
    };
    expect(refused(resize(spec, ofApp(BOTH))).problems[0]?.remedy).toContain('resource claims');
    expect(resize(spec, ofApp(BOTH), { minor: '1.37' }).accepted).toBe(true);
  });

  it('storage, which 1.34 lets into an empty list', () => {
    const [spec, patch] = [{ containers: [container('app')] }, ofApp({ requests: { 'ephemeral-storage': '1Gi' } })];
    expect(resize(spec, patch, { minor: '1.34' })).toMatchObject({
      accepted: true,
      warnings: [{ id: 'resize-adds-fixed-resource' }],
    });
    expect(resize(spec, patch, { minor: '1.35' }).accepted).toBe(false);
  });
});

it.each([
  ['ap', 'Use one of: app.'],
  ['setup', 'Patch it under spec.initContainers.'],
])('a patch for the container "%s" is told which there are', (name, remedy) => {
  const spec = { ...GUARANTEED, initContainers: [container('setup', LIMITS)] };
  const { problems, message } = refused(resize(spec, { spec: { containers: [{ name, resources: BOTH }] } }));
  expect(problems).toMatchObject([{ message: `the pod has no "${name}" among its containers`, remedy }]);
  expect(message).toContain('containers may not be added or removed on resize');
});
