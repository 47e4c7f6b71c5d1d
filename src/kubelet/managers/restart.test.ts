import { describe, expect, test } from 'vitest';
import { idsOf, POD_SCOPE, Rig, refusalOf, STATIC, STATIC_CPU } from './testing/rig.js';

const pinned = (cpu: number, memory = '1Gi') => ({ cpu, memory });
const MIXED = { pod: pinned(4, '4Gi'), 'sidecar log': {}, app: pinned(2, '2Gi') };
const WHOLE_CORES = { ...STATIC_CPU, cpuManagerPolicyOptions: { 'full-pcpus-only': 'true' } };
const STRICT = { ...STATIC_CPU, cpuManagerPolicyOptions: { 'strict-cpu-reservation': 'true' } };

function rigWith(config: object, shape: Parameters<Rig['admit']>[1], more = {}) {
  const rig = new Rig(config, more);
  expect(rig.admit('a', shape).outcome).toBe('admitted');
  return rig;
}

describe('a kubelet that restarts', () => {
  test('keeps CPUs, memory and devices, and goes on from them', () => {
    const before = rigWith(STATIC, { app: { ...pinned(4), 'a.io/gpu': 1 } }, { device: ['a.io/gpu=1@0,1@1'] });
    const { rig, admissions } = before.restart();
    expect(admissions).toMatchObject([{ outcome: 'admitted', warnings: [] }]);
    expect(rig.managers.checkpoints()).toEqual(before.managers.checkpoints());
    rig.admit('b', { app: { ...pinned(2), 'a.io/gpu': 1 } });
    expect([rig.cpusOf('a'), rig.cpusOf('b')]).toEqual(['2-5', '8-9']);
  });

  test('leaves the files in their old format until something changes', () => {
    const { rig } = rigWith(STATIC, { app: pinned(2) }).restart(STATIC, { kubernetes: '1.37' });
    expect(rig.state('cpu').data).toBeUndefined();
    rig.admit('b', { app: pinned(2) });
    expect(rig.state('cpu').data).toContain('"b":{"app":"4-5"}');
  });

  test('returns what belonged to pods that are gone', () => {
    const rig = new Rig(STATIC, {}, rigWith(STATIC, { app: pinned(2) }).managers.checkpoints());
    expect(rig.occupancy().pods).toMatchObject([{ pod: 'a', containers: [{ name: 'app', cpus: '2-3' }] }]);
    rig.kubelet.readmit([]);
    expect(rig.state('cpu').defaultCpuSet).toBe('0-15');
    expect(rig.occupancy().pods).toEqual([]);
  });

  test.each([
    [STATIC_CPU, {}, 'configured policy "none" differs from state checkpoint policy "static"'],
    [
      STATIC_CPU,
      { ...STATIC_CPU, reservedSystemCPUs: '0-2' },
      'not all reserved cpus: "0-2" are present in defaultCpuSet: "0-1,4-15"',
    ],
    [STATIC_CPU, STRICT, 'some of strictly reserved cpus: "0-1" are present in defaultCpuSet: "0-1,4-15"'],
    [
      STRICT,
      { ...STRICT, reservedSystemCPUs: '0' },
      'current set of available CPUs "1-15" doesn\'t match with CPUs in state "2-15"',
    ],
    [STATIC, STATIC_CPU, '[memorymanager] configured policy "None" differs from state checkpoint policy "Static"'],
    [
      STATIC,
      { ...STATIC, reservedMemory: [{ numaNode: 1, limits: { memory: '100Mi' } }] },
      'the expected machine state is different from the real one',
    ],
    [POD_SCOPE, STATIC, 'could not restore state from checkpoint'],
  ])('refuses the state of another configuration (%#)', (before, after, message) => {
    const refusal = refusalOf(() => rigWith(before, { app: pinned(2) }).restart(after));
    expect(refusal.message).toMatch(/^start (cpu|memory) manager error: /);
    expect(refusal.message).toContain(message);
    expect(refusal.remedy).toContain('Drain the node');
  });

  test('refuses an empty shared pool, as was foretold', () => {
    const rig = new Rig(STRICT);
    expect(idsOf(rig.admit('a', { app: pinned(14) }))).toEqual(['shared-pool-empty']);
    expect(refusalOf(() => rig.restart()).message).toBe('start cpu manager error: default cpuset cannot be empty');
  });

  test('kills a pod whose bubble has shared containers, as was foretold', () => {
    const before = new Rig(POD_SCOPE);
    expect(idsOf(before.admit('a', MIXED))).toEqual(['restart-kills-pod']);
    const { rig, admissions } = before.restart();
    expect(admissions).toMatchObject([
      { reason: 'TopologyAffinityError', warnings: [{ id: 'restart-kills-pod' }, { id: 'memory-entry-outlives-pod' }] },
    ]);
    expect(rig.state('cpu').defaultCpuSet).toBe('0-15');
    expect(Object.keys(rig.state('memory').podEntries)).toEqual(['a']);
  });

  test('gives any other pod a second bubble, which stops the next kubelet', () => {
    const { rig, admissions } = rigWith(POD_SCOPE, { pod: pinned(2), app: pinned(2) }).restart();
    expect(idsOf(admissions[0]!)).toEqual(['bubble-allocated-twice', 'bubble-allocated-twice']);
    expect([rig.cpusOf('a'), rig.occupancy().leakedCpus]).toEqual(['4-5', '2-3']);
    expect(refusalOf(() => rig.restart()).message).toContain('doesn\'t match with CPUs in state "0-1,4-15"');
  });

  test('loses pod entries on the way from 1.37 to 1.36, which fails unless the containers hold everything', () => {
    const downgrade = (shape: typeof MIXED | Omit<typeof MIXED, 'sidecar log'>) => () =>
      new Rig(POD_SCOPE, {}, rigWith(POD_SCOPE, shape, { kubernetes: '1.37' }).managers.checkpoints());
    expect(downgrade({ pod: pinned(2), app: pinned(2) })).not.toThrow();
    expect(refusalOf(downgrade(MIXED)).message).toContain('the expected machine state is different');
  });

  test('wants free cores for a running pod up to 1.36', () => {
    const again = (kubernetes: string) => rigWith(WHOLE_CORES, { app: pinned(8) }, { kubernetes }).restart().admissions;
    expect(again('1.36')).toMatchObject([
      { reason: 'SMTAlignmentError', warnings: [{ id: 'readmission-needs-free-cores' }] },
    ]);
    expect(again('1.37')).toMatchObject([{ outcome: 'admitted' }]);
  });

  test('allocates memory to a finished init container again, until a container next starts', () => {
    const { rig, admissions } = rigWith(STATIC, { 'init setup': pinned(1, '2Gi'), app: pinned(1) }).restart();
    expect(idsOf(admissions[0]!)).toEqual(['init-memory-allocated-again']);
    expect(rig.occupancy().pods[0].wastedMemory).toEqual([{ type: 'memory', bytes: 2 ** 31 }]);
    rig.managers.restartContainer(rig.pod('a'), 'app');
    expect(Object.keys(rig.state('memory').entries.a)).toEqual(['app']);
  });

  test('ignores saved devices that the node lacks, and says so', () => {
    const devices = [{ podUid: 'a', container: 'app', resource: 'a.io/gpu', ids: ['x'] }];
    expect(idsOf(new Rig({}, {}, { devices }).managers)).toEqual(['device-unknown']);
  });
});

describe('a resize', () => {
  const verdictOf = (kubernetes: string, config: object, before: Parameters<Rig['admit']>[1], after: typeof before) => {
    const rig = rigWith(config, before, { kubernetes });
    return rig.managers.admit(rig.store('a', after), 'resize').outcome;
  };

  test('of exclusive CPUs finds no hint, except where the managers see the old request or sit it out', () => {
    const outcomes = ['1.34', '1.35', '1.36', '1.37'].map((minor) =>
      verdictOf(minor, STATIC, { app: pinned(2) }, { app: pinned(4) }),
    );
    expect(outcomes).toEqual(['admitted', 'rejected', 'rejected', 'admitted']);
  });

  test('of a bubble with shared containers is refused in 1.36 only', () => {
    const outcomes = ['1.36', '1.37'].map((minor) =>
      verdictOf(minor, POD_SCOPE, MIXED, { ...MIXED, pod: pinned(6, '4Gi') }),
    );
    expect(outcomes).toEqual(['rejected', 'admitted']);
  });
});
