import { expect, test } from 'vitest';
import { problemsOf } from '../input/text/testing/files.js';
import { rendered, SMALL_MACHINE } from '../questions/testing/ask.js';

const ENFORCE = 'enforceNodeAllocatable (--enforce-node-allocatable)';

test.each([
  [
    ['cpuCFSQuotaPeriod=999us'],
    'invalid configuration: cpuCFSQuotaPeriod (--cpu-cfs-quota-period) {999µs} must be between 1ms and 1sec, inclusive',
  ],
  [['maxPods=-1'], 'invalid configuration: maxPods (--max-pods) -1 must not be a negative number'],
  [
    ['memorySwap.swapBehavior=Unlimited'],
    'invalid configuration: memorySwap.swapBehavior "Unlimited" must be one of: "", "LimitedSwap" or "NoSwap"',
  ],
  [['enforceNodeAllocatable=[pods, pods]'], `invalid configuration: duplicated enforcements "pods" in ${ENFORCE}`],
  [
    ['enforceNodeAllocatable=[pods, none]'],
    `invalid configuration: ${ENFORCE} may not contain additional enforcements when "none" is specified`,
  ],
  [
    ['cgroupsPerQOS=false'],
    `invalid configuration: cgroupsPerQOS (--cgroups-per-qos) must be set to true when "pods" contained in ${ENFORCE}`,
  ],
  [
    ['memoryThrottlingFactor=1.5'],
    'invalid configuration: memoryThrottlingFactor 1.5 must be greater than 0 and less than or equal to 1.0',
  ],
  [
    ['memoryReservationPolicy=TieredReservation'],
    'invalid configuration: memoryReservationPolicy "TieredReservation" requires MemoryQoS feature gate to be enabled',
  ],
  [['reservedSystemCPUs=0,16'], 'reserved-cpus: 0,16 is not a subset of online-cpus: 0-15'],
  [['kubeReserved={gpu: 1}'], '--kube-reserved value failed to parse: cannot reserve "gpu" resource'],
  [
    ['systemReserved={cpu: -1}'],
    '--system-reserved value failed to parse: resource quantity for "cpu" cannot be negative: -1',
  ],
  [['evictionHard={memory.free: 1Gi}'], 'unsupported eviction signal memory.free'],
  [['evictionHard={memory.available: 101%}'], 'eviction percentage threshold memory.available must be <= 100%: 101%'],
  [
    ['evictionSoft={memory.available: 1Gi}'],
    'grace period must be specified for the soft eviction threshold memory.available',
  ],
  [
    ['qosReserved={memory: "50"}'],
    `--qos-reserved value failed to parse: failed to parse percentage "50" for "memory" resource: percentage expected, got '50'`,
  ],
  [
    ['kubeReserved={memory: 16Gi}'],
    'invalid Node Allocatable configuration. Resource "memory" has a reservation of 16.1Gi but capacity of 16Gi. Expected capacity >= reservation.',
  ],
])('%j stops the kubelet', (set, message) => {
  const problems = problemsOf(() => rendered([], { set }));
  expect(problems).toEqual([
    expect.objectContaining({ message, location: expect.anything(), remedy: expect.any(String) }),
  ]);
});

test('validation reports all of its faults together, each on its line', () => {
  const text = 'kind: KubeletConfiguration\nmaxPods: -1\ncpuCFSQuotaPeriod: 50ms\n';
  const problems = problemsOf(() => rendered([], { kubernetes: '1.35', kubelet: [{ name: 'k.yaml', text }] }));
  expect(problems.map(({ location }) => location.line)).toEqual([3, 2]);
  expect(problems[0].message).toContain('{50ms} requires feature gate CustomCPUCFSQuotaPeriod');
});

test('swap stops a kubelet that has not been told to allow it', () => {
  expect(() => rendered([], { machine: [`${SMALL_MACHINE},swap=1Gi`] })).toThrow(
    'running with swap on is not supported',
  );
});

test.each([
  [[], { cpu: '16', memory: '16284Mi', pods: '110', 'ephemeral-storage': `${100 * 2 ** 30 - 10737418400}` }],
  [['kubeReserved={cpu: 500m, memory: 1Gi}'], { cpu: '15500m', memory: '15260Mi' }],
  [['kubeReserved={cpu: 500m}', 'reservedSystemCPUs=0-2'], { cpu: '13' }],
  [['evictionHard={}'], { memory: '16Gi', 'ephemeral-storage': '100Gi' }],
  [
    ['evictionHard={nodefs.available: 0%}', 'mergeDefaultEvictionSettings=true'],
    { memory: '16284Mi', 'ephemeral-storage': '100Gi' },
  ],
  [['podsPerCore=2'], { pods: '32' }],
  [['maxPods=0'], { pods: '110' }],
])('allocatable under %j', (set, allocatable) => {
  expect(rendered([], { set, machine: [`${SMALL_MACHINE},disk=100Gi`] }).allocatable).toMatchObject(allocatable);
});
