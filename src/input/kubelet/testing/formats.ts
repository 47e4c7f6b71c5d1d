/** A file in each format of kubelet settings. Each holds a secret where cgplan does not read. */
export const SECRET = 'hunter2';

const indented = (text, spaces) => text.replace(/^/gm, ' '.repeat(spaces));

export const nodeConfig = (kubelet) => `apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  cluster: {certificateAuthority: ${SECRET}}
  kubelet: ${kubelet}`;

export const mime = (...parts) => `MIME-Version: 1.0
Content-Type: multipart/mixed; boundary="//"
${parts.map((part) => `\n--//\nContent-Type: ${part.startsWith('#!') ? 'text/x-shellscript' : 'application/node.eks.aws'}\n\n${part}\n`).join('')}
--//--`;

const TOML = `[settings.kubernetes]
bootstrap-token = "${SECRET}"
max-pods = 20
cpu-manager-policy = "static"
cpu-manager-policy-options = ["full-pcpus-only"]
memory-manager-policy = "Static"
[settings.kubernetes.eviction-hard]
"memory.available" = "200Mi"`;

export const EKSCTL = `kind: ClusterConfig
metadata: {name: ${SECRET}, version: "1.33"}
managedNodeGroups:
  - {name: big, instanceType: m6i.4xlarge}
  - {name: win, instanceType: m6i.large, amiFamily: WindowsServer2022CoreContainer}
`;

export const M5 = { machine: ['m5.large'] };

/** Name, text, options, and a part of the result: `node.kubelet`, then the rest. */
export const FILES = [
  [
    'a NodeConfig',
    nodeConfig(`{config: {kubeReserved: {cpu: 500m}}, flags: [--max-pods=35, --node-ip=${SECRET}]}`),
    M5,
    { maxPods: 35, kubeReserved: { cpu: '500m', memory: '574Mi' } },
  ],
  [
    'maxPodsExpression',
    nodeConfig('{maxPodsExpression: "((default_enis - 1) * (ips_per_eni - 1)) + 2"}'),
    M5,
    { maxPods: 20, kubeReserved: { memory: '475Mi' } },
  ],
  [
    'MIME parts',
    mime(
      nodeConfig('{config: {maxPods: 5, podPidsLimit: 7}}'),
      `#!/bin/sh\necho ${SECRET}`,
      nodeConfig('{config: {maxPods: 6}}'),
    ),
    M5,
    { maxPods: 6, podPidsLimit: 7 },
  ],
  [
    'the bootstrap script',
    `#!/bin/bash\n/etc/eks/bootstrap.sh ${SECRET} \\\n  --kubelet-extra-args '--max-pods=17 --cpu-manager-policy=static'`,
    M5,
    { maxPods: 17, cpuManagerPolicy: 'static' },
  ],
  [
    "Bottlerocket's TOML",
    TOML,
    M5,
    {
      kubeReserved: { memory: '475Mi' },
      cpuManagerPolicyOptions: { 'full-pcpus-only': 'true' },
      memoryManagerPolicy: 'None',
    },
  ],
  [
    'an EC2NodeClass',
    `kind: EC2NodeClass\nspec:\n  amiSelectorTerms: [{alias: bottlerocket@latest}]\n  kubelet: {maxPods: 10, podsPerCore: 1}\n  userData: |\n${indented(TOML, 4)}`,
    M5,
    { maxPods: 10, podsPerCore: 0, cpuManagerPolicy: 'static', kubeReserved: { memory: '365Mi' } },
  ],
  [
    'an EC2NodeClass with MIME parts',
    `kind: EC2NodeClass\nspec:\n  amiFamily: AL2023\n  userData: |\n${indented(mime(nodeConfig('{config: {podPidsLimit: 7}}')), 4)}`,
    M5,
    { podPidsLimit: 7, maxPods: 29 },
  ],
  [
    "Karpenter's NodePool with its class",
    `apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: general, annotations: {a: ${SECRET}}}
spec:
  limits: {cpu: 100}
  template:
    metadata: {labels: {team: shop}}
    spec:
      nodeClassRef: {kind: EC2NodeClass, name: used}
      taints: [{key: shop, effect: PreferNoSchedule}]
      requirements: [{key: karpenter.k8s.aws/instance-generation, operator: Gt, values: ["4"]}]
---
{kind: EC2NodeClass, metadata: {name: used}, spec: {kubelet: {maxPods: 10}}}`,
    M5,
    { maxPods: 10 },
  ],
  [
    'eksctl',
    EKSCTL,
    {},
    { maxPods: 110, kubeReserved: { memory: '2829Mi' } },
    { node: { cpus: 16, kubernetes: '1.33' } },
  ],
  ['eksctl on another type', EKSCTL, M5, { maxPods: 29 }],
  [
    "GKE's system configuration",
    `kubeletConfig:
  memoryManager: {policy: static}
  topologyManager: {policy: restricted, scope: pod}
  evictionSoft: {memoryAvailable: 200Mi}
  evictionSoftGracePeriod: {memoryAvailable: 30s}
linuxConfig: {hugepageConfig: {hugepage_size2m: 512}, sysctl: {a: ${SECRET}}}`,
    { machine: ['n2-standard-4'] },
    {
      reservedMemory: [{ limits: { memory: '2723Mi' } }],
      topologyManagerScope: 'pod',
      evictionSoft: { 'memory.available': '200Mi' },
    },
    { allocatable: { 'hugepages-2Mi': '1Gi' } },
  ],
  [
    "GKE's node pool",
    `name: a
config:
  serviceAccount: ${SECRET}
  machineType: n2-standard-8
  diskSizeGb: 50
  advancedMachineFeatures: {threadsPerCore: '1'}
  kubeletConfig: {cpuCfsQuota: false, podPidsLimit: '2048'}
maxPodsConstraint: {maxPodsPerNode: '32'}`,
    {},
    { maxPods: 32, podPidsLimit: 2048, cpuCFSQuota: false, kubeReserved: { cpu: '80m', 'ephemeral-storage': '23Gi' } },
  ],
  [
    "AKS's configuration",
    `{"kubeReserved": {"cpuMillicores": 300, "memoryMB": 900}, "hardEvictionThreshold": {"memoryAvailable": "1Gi"}, "x": "${SECRET}"}`,
    { machine: ['Standard_D4s_v5'] },
    {
      kubeReserved: { cpu: '300m', memory: '900Mi' },
      evictionHard: { 'memory.available': '1Gi', 'pid.available': '2000' },
    },
  ],
  [
    "AKS's node pools",
    JSON.stringify([{ id: SECRET, name: 'a', vmSize: 'Standard_D4s_v5', maxPods: 30, kubeletConfig: null }], null, 1),
    {},
    { maxPods: 30, kubeReserved: { cpu: '140m', memory: '650Mi' } },
  ],
  [
    'a hardened AKS cluster',
    JSON.stringify({
      id: SECRET,
      enableNodeHardening: true,
      agentPoolProfiles: [{ vmSize: 'Standard_D8s_v5', maxPods: 30 }],
    }),
    {},
    {
      kubeReserved: { memory: '1705Mi' },
      systemReserved: { memory: '400Mi' },
      evictionSoft: { 'memory.available': '1024Mi' },
    },
  ],
  [
    'kubeadm v1beta3',
    `kind: JoinConfiguration\ndiscovery: {tlsBootstrapToken: ${SECRET}}\nnodeRegistration: {kubeletExtraArgs: {max-pods: "9"}}\n---\nkind: KubeletConfiguration\nmaxPods: 5`,
    {},
    { maxPods: 9 },
  ],
  [
    'kind',
    `kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
name: ${SECRET}
kubeadmConfigPatches: ["kind: KubeletConfiguration\\npodPidsLimit: 7"]
nodes:
  - {role: control-plane, kubeadmConfigPatches: ["kind: InitConfiguration\\nnodeRegistration: {kubeletExtraArgs: {max-pods: '3'}}"]}
  - {role: worker, image: "kindest/node:v1.32.2", kubeadmConfigPatches: ["kind: JoinConfiguration\\nnodeRegistration: {kubeletExtraArgs: {max-pods: '4'}}"]}`,
    {},
    { maxPods: 4, podPidsLimit: 7, cgroupRoot: '/kubelet' },
    { node: { kubernetes: '1.32' } },
  ],
  [
    'k3s',
    `token: ${SECRET}\nkubelet-arg:\n  - --max-pods=50\n  - eviction-soft=memory.available<1Gi\n  - eviction-soft-grace-period=memory.available=1m`,
    {},
    { maxPods: 50, evictionSoft: { 'memory.available': '1Gi' }, evictionHard: { 'imagefs.available': '5%' } },
  ],
  [
    'Talos',
    `machine:\n  type: controlplane\n  token: ${SECRET}\n  kubelet: {extraArgs: {max-pods: 9, rotate-server-certificates: true}}`,
    {},
    { maxPods: 9, systemReserved: { memory: '512Mi' }, cgroupDriver: 'cgroupfs' },
  ],
  [
    "Talos's KubeletConfig",
    `kind: KubeletConfig\nconfig: {maxPods: 9}\nx: ${SECRET}`,
    {},
    { maxPods: 9, cgroupDriver: 'cgroupfs' },
  ],
  [
    'a command without --config',
    `kubelet --node-ip=${SECRET}`,
    { machine: ['cpus=2,memory=4Gi'] },
    {},
    { allocatable: { memory: '4Gi' } },
  ],
  [
    'a command that keeps thresholds out of allocatable',
    `kubelet --config=/c --experimental-allocatable-ignore-eviction --node-ip=${SECRET}`,
    { machine: ['cpus=2,memory=4Gi'] },
    { evictionHard: { 'memory.available': '100Mi' } },
    { allocatable: { memory: '4Gi' } },
  ],
];
