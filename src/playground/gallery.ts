/** What a visitor can start from. The first is what the page opens with. */
import { BLANK, type State } from './state.js';

interface Example {
  readonly title: string;
  /** What to look at, or to try. */
  readonly hint: string;
  readonly state: State;
}

const CLASSES = `# Guaranteed, and pinned since its CPUs are whole.
apiVersion: v1
kind: Pod
metadata: {name: db}
spec:
  containers:
    - name: postgres
      image: example.org/db:1
      resources:
        limits: {cpu: 4, memory: 8Gi}
---
# Requests below limits: Burstable.
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - name: app
      image: example.org/web:1
      resources:
        requests: {cpu: 500m, memory: 512Mi}
        limits: {cpu: 2, memory: 1Gi}
---
# No requests and no limits: BestEffort.
apiVersion: v1
kind: Pod
metadata: {name: batch}
spec:
  containers:
    - name: app
      image: example.org/batch:1
`;

const TIERS = `# Guaranteed: memory.min protects all of it.
apiVersion: v1
kind: Pod
metadata: {name: db}
spec:
  containers:
    - name: postgres
      image: example.org/db:1
      resources:
        limits: {cpu: 2, memory: 4Gi}
---
# Burstable: memory.low at its request,
# and memory.high below its limit.
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - name: app
      image: example.org/web:1
      resources:
        requests: {cpu: 500m, memory: 1Gi}
        limits: {memory: 2Gi}
---
# BestEffort: no protection.
apiVersion: v1
kind: Pod
metadata: {name: batch}
spec:
  containers:
    - name: app
      image: example.org/batch:1
`;

const MEMORY_QOS = `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
featureGates: {MemoryQoS: true}
memoryThrottlingFactor: 0.9
memoryReservationPolicy: TieredReservation
`;

const BUDGET = `# One budget for the pod. The model gets its own
# CPUs, and the other containers share the rest.
apiVersion: v1
kind: Pod
metadata: {name: trainer}
spec:
  resources:
    requests: {cpu: 6, memory: 8Gi}
    limits: {cpu: 6, memory: 8Gi}
  containers:
    - name: model
      image: example.org/trainer:1
      resources:
        limits: {cpu: 4, memory: 6Gi}
    - {name: loader, image: example.org/loader:1}
    - {name: metrics, image: example.org/metrics:1}
`;

const RESIZED = `apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - name: app
      image: example.org/web:1
      resources:
        requests: {cpu: 1, memory: 1Gi}
        limits: {cpu: 2, memory: 2Gi}
---
apiVersion: v1
kind: Pod
metadata: {name: batch}
spec:
  containers:
    - name: app
      image: example.org/batch:1
      resources:
        requests: {cpu: 10, memory: 4Gi}
`;

const GPU = `# It comes first, and takes the CPUs by the GPUs.
apiVersion: v1
kind: Pod
metadata: {name: cache}
spec:
  containers:
    - name: redis
      image: example.org/cache:1
      resources:
        limits: {cpu: 8, memory: 2Gi}
---
# It needs CPUs, memory and GPUs on one NUMA node.
apiVersion: v1
kind: Pod
metadata: {name: trainer}
spec:
  containers:
    - name: train
      image: example.org/trainer:1
      resources:
        limits:
          cpu: 4
          memory: 8Gi
          nvidia.com/gpu: 2
`;

const PENDING = `# Two of these fill most of each node.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 4
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: example.org/web:1
          resources:
            requests: {cpu: 3, memory: 4Gi}
---
# The cluster has the CPUs, but no one node has.
apiVersion: v1
kind: Pod
metadata: {name: report}
spec:
  containers:
    - name: app
      image: example.org/report:1
      resources:
        requests: {cpu: 3, memory: 2Gi}
`;

const example = (title: string, hint: string, state: Partial<State>): Example => ({
  title,
  hint,
  state: { ...BLANK, machine: 'vm-2s-16', ...state },
});

const SIX = Array.from({ length: 6 }, (_, index) => `pod-${index + 1}`);

export const GALLERY: readonly [Example, ...Example[]] = [
  example('QoS classes', 'Give db 4500m of CPU, and see it lose its own CPUs.', {
    manifests: CLASSES,
    preset: 'static',
  }),
  example('MemoryQoS tiers', 'Choose a container in the tree, and open memory.min, memory.low or memory.high.', {
    manifests: TIERS,
    settings: MEMORY_QOS,
  }),
  example('Pod-level budget, pod scope', 'The whole budget is pinned to one NUMA node, and divided inside.', {
    manifests: BUDGET,
    preset: 'pod-scope',
  }),
  example('Pod-level budget, container scope', 'Only the model is pinned. The others run on the shared CPUs.', {
    manifests: BUDGET,
    preset: 'container-scope',
    kubernetes: '1.37',
  }),
  example('In-place resize', 'The second resize waits until batch is gone. Move the slider to see each step.', {
    question: 'run',
    manifests: RESIZED,
    steps: [
      { verb: 'resize', pod: 'web', container: 'app', requests: { cpu: '2' }, limits: { cpu: '4' } },
      { verb: 'resize', pod: 'web', container: 'app', requests: { cpu: '8' }, limits: { cpu: '8' } },
      { verb: 'delete', pod: 'batch' },
    ],
  }),
  example('Fragmentation', 'Six CPUs are free, but not on one NUMA node. Add and delete pods to change that.', {
    question: 'run',
    preset: 'static',
    steps: [
      ...SIX.map((pod) => ({ verb: 'add', pod, limits: { cpu: '2', memory: '1Gi' } }) as const),
      { verb: 'delete', pod: 'pod-2' },
      { verb: 'delete', pod: 'pod-5' },
      { verb: 'add', pod: 'pod-7', limits: { cpu: '6', memory: '1Gi' } },
    ],
  }),
  example('A rejected GPU pod', 'Each fix was tried on this node. Apply one.', {
    manifests: GPU,
    preset: 'static',
    devices: 'nvidia.com/gpu=2@1',
  }),
  example('A Pending pod', 'Two EKS nodes. Apply a fix, or try a third node or a larger type.', {
    question: 'fit',
    manifests: PENDING,
    machine: 'm6i.2xlarge',
    platform: 'eks',
    nodes: '2',
  }),
  example('An upgrade', 'What changes for these pods from 1.32 to 1.37?', {
    question: 'diff',
    manifests: CLASSES,
    preset: 'static',
    kubernetes: '1.32',
    toKubernetes: '1.37',
  }),
];
