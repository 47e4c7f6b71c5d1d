/** One small machine as each tool prints it: 2 sockets of 2 cores with 2 threads, even CPUs on NUMA node 0. */
const CPUS = [0, 1, 2, 3, 4, 5, 6, 7];
const lines = (...all: string[]) => `${all.join('\n')}\n`;

export const SIBLINGS = '0+4 2+6 1+5 3+7';

const SUMMARY: [string, string][] = [
  ['Architecture', 'x86_64'],
  ['CPU(s)', '8'],
  ['On-line CPU(s) list', '0-7'],
  ['Thread(s) per core', '2'],
  ['Core(s) per socket', '2'],
  ['Socket(s)', '2'],
  ['L3', '32 MiB (2 instances)'],
  ['NUMA node(s)', '2'],
  ['NUMA node0 CPU(s)', '0,2,4,6'],
  ['NUMA node1 CPU(s)', '1,3,5,7'],
];

export const lscpu = lines(...SUMMARY.map(([name, value]) => `${`${name}:`.padEnd(22)}${value}`));

const jsonFields = SUMMARY.map(([name, data]) => ({ field: `${name}:`, data }));
export const lscpuJson = lines(
  JSON.stringify(
    { lscpu: [...jsonFields.slice(0, 7), { field: 'NUMA:', data: null, children: jsonFields.slice(7) }] },
    null,
    2,
  ),
);

export const lscpuP = lines(
  '# A table for other programs to read.',
  '# CPU,Core,Socket,Node,,L1d,L1i,L2,L3',
  ...CPUS.map((cpu) => `${cpu},${cpu % 4},${cpu % 2},${cpu % 2},,${cpu % 4},${cpu % 4},${cpu % 4},${cpu % 2}`),
);

export const lscpuE = lines(
  'CPU NODE SOCKET CORE L2:L3 ONLINE',
  ...CPUS.map((cpu) => `  ${cpu}    ${cpu % 2}      ${cpu % 2}    ${cpu % 4} ${cpu % 4}:${cpu % 2}      yes`),
);

const lscpuEJson = lines(
  JSON.stringify(
    { cpus: CPUS.map((cpu) => ({ cpu, node: cpu % 2, socket: `${cpu % 2}`, core: cpu % 4, online: true })) },
    null,
    1,
  ),
);

export const numactl = lines(
  'available: 2 nodes (0-1)',
  'node 0 cpus: 0 2 4 6',
  'node 0 size: 8000 MB',
  'node 0 free: 4000 MB',
  'node 1 cpus: 1 3 5 7',
  'node 1 size: 8100 MB',
  'node 1 free: 4000 MB',
  'node distances:',
  'node   0   1',
  '  0:  10  32',
  '  1:  32  10',
);

export const node = lines(
  'apiVersion: v1',
  'kind: Node',
  'status:',
  '  capacity:',
  '    cpu: 8',
  '    memory: 16486912Ki',
  '    ephemeral-storage: 50Gi',
  '    hugepages-2Mi: 6Mi',
  '    nvidia.com/gpu: "1"',
  '  nodeInfo: {architecture: amd64, kernelVersion: 6.8.0-45-generic}',
);

const object = (attributes: string, ...children: string[]) =>
  [`<object ${attributes}>`, ...children, '</object>'].join('\n');
const coresOf = (socket: number) =>
  [0, 1].map((core) =>
    object(
      `type="Core" os_index="${core}"`,
      ...[0, 4].map((thread) => `<object type="PU" os_index="${socket + 2 * core + thread}"/>`),
    ),
  );
const numaNode = (id: number, ...children: string[]) =>
  object(
    `type="NUMANode" os_index="${id}" local_memory="${(8000 + 100 * id) * 2 ** 20 + 4096}"`,
    '<page_type size="4096" count="2000000"/>',
    `<page_type size="2097152" count="${2 - id}"/>`,
    ...children,
  );
const cardsOf = (socket: number) =>
  object(
    'type="Bridge"',
    socket === 0
      ? '<object type="PCIDev" pci_busid="0000:01:00.0" pci_type="0200 [8086:1572] [8086:0000] 01"/>\n<object type="PCIDev" pci_busid="0000:02:00.0" pci_type="0300 [1002:515e] [0000:0000] 02"/>'
      : '<object type="PCIDev" pci_busid="0000:81:00.0" pci_type="0302 [10de:20b0] [10de:134f] a1"/>',
  );
const XML_HEAD = '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE topology SYSTEM "hwloc.dtd">';

export const hwloc1 = lines(
  XML_HEAD,
  '<topology>',
  object(
    'type="Machine"',
    '<distances nbobjs="2" relative_depth="1" latency_base="10.000000">',
    ...[1, 3.2, 3.2, 1].map((value) => `<latency value="${value}"/>`),
    '</distances>',
    ...[0, 1].map((id) => numaNode(id, object(`type="Socket" os_index="${id}"`, ...coresOf(id)), cardsOf(id))),
  ),
  '</topology>',
);

export const hwloc2 = lines(
  XML_HEAD,
  '<topology version="2.0">',
  object(
    'type="Machine"',
    '<info name="OSRelease" value="6.8.0"/>',
    ...[0, 1].map((id) =>
      object(`type="Package" os_index="${id}"`, numaNode(id), object('type="L3Cache"', ...coresOf(id)), cardsOf(id)),
    ),
  ),
  '<distances2 type="NUMANode" nbobjs="2" kind="5" indexing="os">',
  '<indexes>1 0 </indexes><u64values>10 32 </u64values><u64values>32 10 </u64values>',
  '</distances2>',
  '</topology>',
);

/** Paths below /sys. */
export const sysfs: Record<string, string> = Object.fromEntries([
  ['devices/system/cpu/online', '0-7\n'],
  ['kernel/mm/hugepages/hugepages-2048kB/nr_hugepages', '3\n'],
  ...CPUS.flatMap((cpu) =>
    Object.entries({
      'topology/core_id': (cpu % 4) >> 1,
      'topology/physical_package_id': cpu % 2,
      'cache/index3/level': 3,
      'cache/index3/id': cpu % 4,
    }).map(([name, value]) => [`devices/system/cpu/cpu${cpu}/${name}`, `${value}\n`]),
  ),
  ...[0, 1].flatMap((id) =>
    Object.entries({
      cpulist: id === 0 ? '0,2,4,6' : '1,3,5,7',
      meminfo: `Node ${id} MemTotal:   ${8192000 + id} kB\nNode ${id} MemFree: 5 kB`,
      distance: id === 0 ? '10 32' : '32 10',
      'hugepages/hugepages-2048kB/nr_hugepages': 2 - id,
    }).map(([name, value]) => [`devices/system/node/node${id}/${name}`, `${value}\n`]),
  ),
]);

export const SHOW_SIBLINGS = { lscpuP, lscpuE, lscpuEJson, hwloc1, hwloc2 };
export const ALL_TEXTS = { ...SHOW_SIBLINGS, lscpu, lscpuJson, numactl, node };
