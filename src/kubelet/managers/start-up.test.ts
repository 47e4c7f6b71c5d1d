import { describe, expect, test } from 'vitest';
import { problemsOf } from '../../input/text/testing/files.js';
import { idsOf, Rig, refusalOf, STATIC, STATIC_CPU } from './testing/rig.js';

const ALPHA = { featureGates: { CPUManagerPolicyAlphaOptions: true } };
const cpuOptions = (...names: string[]) => ({
  ...STATIC_CPU,
  cpuManagerPolicyOptions: Object.fromEntries(names.map((name) => [name, 'true'])),
});
const topologyOption = (name: string, value: string) => ({
  topologyManagerPolicy: 'restricted',
  topologyManagerPolicyOptions: { [name]: value },
});
const reserving = (...reservedMemory: object[]) => ({ ...STATIC, reservedMemory });

describe('a kubelet does not start', () => {
  // biome-ignore format: a table
  test.each([
    [{ topologyManagerPolicy: 'strict' }, 'topologyManagerPolicy', 'invalid configuration: topologyManagerPolicy (--topology-manager-policy) "strict" must be one of: ["none" "best-effort" "restricted" "single-numa-node"]'],
    [{ topologyManagerScope: 'Pod' }, 'topologyManagerScope', 'invalid configuration: topologyManagerScope (--topology-manager-scope) "Pod" must be one of: "container", or "pod"'],
    [topologyOption('closest', 'true'), 'topologyManagerPolicyOptions.closest', 'unknown Topology Manager Policy option: "closest"'],
    [topologyOption('prefer-closest-numa-nodes', 'yes'), 'topologyManagerPolicyOptions.prefer-closest-numa-nodes', 'bad value for option "prefer-closest-numa-nodes": strconv.ParseBool: parsing "yes": invalid syntax'],
    [topologyOption('max-allowable-numa-nodes', 'ten'), 'topologyManagerPolicyOptions.max-allowable-numa-nodes', 'unable to convert policy option to integer "max-allowable-numa-nodes": strconv.Atoi: parsing "ten": invalid syntax'],
    [topologyOption('max-allowable-numa-nodes', '7'), 'topologyManagerPolicyOptions.max-allowable-numa-nodes', 'the minimum value of "max-allowable-numa-nodes" should not be less than 8'],
    [{ cpuManagerPolicy: 'Static' }, 'cpuManagerPolicy', 'unknown policy: "Static"'],
    [{ cpuManagerPolicyOptions: { b: '1', a: '2' } }, 'cpuManagerPolicyOptions.b', 'new none policy error: None policy: received unsupported options=map[a:2 b:1]'],
    [{ cpuManagerPolicy: 'static' }, 'cpuManagerPolicy', '[cpumanager] unable to determine reserved CPU resources for static policy'],
    [{ cpuManagerPolicy: 'static', kubeReserved: { cpu: '16500m' } }, 'kubeReserved.cpu', 'new static policy error: [cpumanager] unable to reserve the required amount of CPUs (size of  did not equal 17)'],
    [cpuOptions('full-pcpu-only'), 'cpuManagerPolicyOptions.full-pcpu-only', 'new static policy error: unknown CPU Manager Policy option: "full-pcpu-only"'],
    [cpuOptions('align-by-socket'), 'cpuManagerPolicyOptions.align-by-socket', 'new static policy error: CPU Manager Policy Alpha-level Options not enabled, but option "align-by-socket" provided'],
    [{ ...cpuOptions('distribute-cpus-across-cores', 'full-pcpus-only'), ...ALPHA }, 'cpuManagerPolicyOptions.distribute-cpus-across-cores', 'new static policy error: static policy options full-pcpus-only and distribute-cpus-across-cores can not be used at the same time'],
    [cpuOptions('distribute-cpus-across-numa', 'prefer-align-cpus-by-uncorecache'), 'cpuManagerPolicyOptions.distribute-cpus-across-numa', 'new static policy error: static policy options prefer-align-cpus-by-uncorecache and distribute-cpus-across-numa can not be used at the same time'],
    [{ ...STATIC, ...cpuOptions('align-by-socket'), ...ALPHA }, 'cpuManagerPolicyOptions.align-by-socket', 'new static policy error: Topolgy manager single-numa-node policy is incompatible with CPUManager align-by-socket policy option'],
    [{ memoryManagerPolicy: 'static' }, 'memoryManagerPolicy', 'unknown policy: "static"'],
    [{ memoryManagerPolicy: 'BestEffort' }, 'memoryManagerPolicy', 'policy "BestEffort" is not available for platform "linux"'],
    [{ memoryManagerPolicy: 'Static' }, 'memoryManagerPolicy', 'the total amount "0" of type "memory" is not equal to the value "100Mi" determined by Node Allocatable feature'],
    [reserving({ numaNode: 2, limits: { memory: '100Mi' } }), 'reservedMemory[0].numaNode', 'the reserved memory configuration references a NUMA node 2 that does not exist on this machine'],
    [reserving({ numaNode: 0, limits: { memory: '100Mi', 'hugepages-2Mi': '10Mi' } }), 'reservedMemory[0].limits.hugepages-2Mi', 'the total amount "10Mi" of type "hugepages-2Mi" is not equal to the value "0" determined by Node Allocatable feature'],
    [reserving({ numaNode: 0, limits: { memory: '1Ki' } }, { numaNode: 1, limits: { memory: '1024' } }), 'reservedMemory[0].limits.memory', 'the total amount "2048" of type "memory" is not equal to the value "100Mi" determined by Node Allocatable feature'],
    [reserving({ numaNode: 0, limits: { memory: '104857599500m' } }, { numaNode: 1, limits: { memory: '500m' } }), 'reservedMemory[0].limits.memory', 'could not covert a variable of type Quantity to int64'],
    [{ memoryManagerPolicy: 'Static', evictionHard: {} }, 'memoryManagerPolicy', '[memorymanager] you should specify the system reserved memory'],
  ])('with %j', (config, field, message) => {
    expect(refusalOf(() => new Rig(config))).toMatchObject({
      message,
      location: { file: 'kubelet.json', field },
      remedy: expect.stringMatching(/[.?]$/),
    });
  });

  test('and reports every fault of reservedMemory at once, under any policy', () => {
    const reservedMemory = [
      { numaNode: 0, limits: { memory: '0', cpu: '1' } },
      { numaNode: 0, limits: { memory: '1Gi' } },
    ];
    expect(problemsOf(() => new Rig({ reservedMemory })).map(({ message }) => message)).toEqual([
      'invalid configuration: reserved memory may not be zero for NUMA node 0 and resource "memory"',
      'invalid configuration: the limit type "cpu" for NUMA node 0 is not supported, only [memory hugepages-<HugePageSize>] is accepted',
      'invalid configuration: the reserved memory has a duplicate value for NUMA node 0 and resource "memory"',
    ]);
  });

  test('on more NUMA nodes than allowed, unless the policy is none', () => {
    const machine = ['grace-2s-34numa-144'];
    const { message, remedy } = refusalOf(() => new Rig({ topologyManagerPolicy: 'restricted' }, { machine }));
    expect(message).toBe('unsupported on machines with more than 8 NUMA Nodes');
    expect(remedy).toContain('max-allowable-numa-nodes: "34"');
    expect(() => new Rig(topologyOption('max-allowable-numa-nodes', '34'), { machine })).not.toThrow();
    expect(() => new Rig({ topologyManagerPolicyOptions: { nonsense: '1' } }, { machine })).not.toThrow();
  });

  test.each([
    ['strict-cpu-reservation', '1.34', '1.35'],
    ['prefer-align-cpus-by-uncorecache', '1.35', '1.36'],
  ])('with %s and the beta gate off in %s, but does in %s', (option, beta, stable) => {
    const config = { ...cpuOptions(option), featureGates: { CPUManagerPolicyBetaOptions: false } };
    expect(refusalOf(() => new Rig(config, { kubernetes: beta })).message).toContain('Beta-level Options not enabled');
    expect(() => new Rig(config, { kubernetes: stable })).not.toThrow();
  });
});

test('a reservation by amount is rounded up and takes whole cores first', () => {
  const { managers } = new Rig({
    cpuManagerPolicy: 'static',
    kubeReserved: { cpu: '1200m' },
    systemReserved: { cpu: '1' },
  });
  expect([`${managers.reservedCpus}`, `${managers.sharedCpus}`]).toEqual(['0-2', '0-15']);
});

test('reserving more than a NUMA node has wraps round, and survives a restart digit for digit', () => {
  const rig = new Rig({
    ...reserving({ numaNode: 0, limits: { memory: '20Gi' } }),
    kubeReserved: { memory: '20380Mi' },
  });
  expect(idsOf(rig.managers)).toEqual(['reserved-memory-wraps']);
  expect(rig.admit('a', { app: { cpu: 1, memory: '1Gi' } }).outcome).toBe('admitted');
  const { text } = rig.managers.checkpoints().memory;
  const [, allocatable, free] = /"allocatable":(\d{20}),"reserved":1073741824,"free":(\d{20})/.exec(text)!;
  expect(BigInt(allocatable!) - BigInt(free!)).toBe(2n ** 30n);
  expect(rig.restart().admissions).toMatchObject([{ outcome: 'admitted' }]);
});
