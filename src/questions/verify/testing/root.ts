/** Lays out a node's root folder from a recording, and runs the capture script on it. */
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { CAPTURE_SCRIPT } from '../../../input/state/script.js';

const RECORDINGS = 'fixtures/recordings';
const SHELL = existsSync('/bin/dash') ? '/bin/dash' : 'sh';
export const KUBELET_PID = 900;

type Layout = Record<string, string>;

export const recording = (name: string) => JSON.parse(readFileSync(`${RECORDINGS}/node/${name}.json`, 'utf8'));

export const statLine = (started: number) => `1 (a b) S ${'0 '.repeat(18)}${started} 0\n`;

function machineFiles(info): Layout {
  const files: Layout = {
    'sys/devices/system/cpu/online': `0-${info.num_cores - 1}\n`,
    'proc/meminfo': `MemTotal: ${info.memory_capacity / 1024} kB\nSwapTotal: ${(info.swap_capacity ?? 0) / 1024} kB\n`,
    'proc/sys/kernel/pid_max': '4194304\n',
  };
  const pools = (folder, own) => {
    for (const pool of own)
      files[`${folder}/hugepages/hugepages-${pool.page_size}kB/nr_hugepages`] = `${pool.num_pages}\n`;
  };
  pools('sys/kernel/mm', info.hugepages);
  for (const { node_id, memory, hugepages, cores, distances } of info.topology) {
    const folder = `sys/devices/system/node/node${node_id}`;
    files[`${folder}/cpulist`] = `${cores.flatMap((core) => core.thread_ids)}\n`;
    files[`${folder}/meminfo`] = `Node ${node_id} MemTotal: ${memory / 1024} kB\n`;
    files[`${folder}/distance`] = `${distances.join(' ')}\n`;
    pools(folder, hugepages);
    for (const { core_id, socket_id, thread_ids } of cores) {
      for (const cpu of thread_ids) {
        files[`sys/devices/system/cpu/cpu${cpu}/topology/core_id`] = `${core_id}\n`;
        files[`sys/devices/system/cpu/cpu${cpu}/topology/physical_package_id`] = `${socket_id}\n`;
      }
    }
  }
  return files;
}

/** The folder of a recorded cgroup below the root, with a container id in place of the `*`. */
export function folderOf(owner: string, { path }): string {
  return `sys/fs/cgroup${path.replace('*', idOf(owner))}`;
}

const idOf = (owner: string) => createHash('sha256').update(owner.replace('scope:', '')).digest('hex');

/** The node's files after one step. Its kubelet is older than every pod. */
export function layoutOf({ scenario, expect }, step: number = expect.findLastIndex((each) => each?.cgroups)): Layout {
  const { cgroups, cpuManagerState, memoryManagerState } = expect[step];
  const { machine, kubernetes, runtime = 'runc', swap } = scenario.node;
  const restarts = scenario.steps.slice(0, step + 1).flatMap((each) => each.restartKubelet?.kubelet ?? []);
  const info = JSON.parse(readFileSync(`${RECORDINGS}/${machine}`, 'utf8'));
  const [oci, version = oci === 'runc' ? '1.4.1' : '1.27'] = runtime.split('@');
  const files: Layout = {
    ...machineFiles({
      ...info,
      swap_capacity: swap && Number.parseInt(swap, 10) * 1024 ** ' KMG'.indexOf(/[KMG]/.exec(swap)?.[0] ?? ' '),
    }),
    'etc/hostname': 'worker-1\n',
    'sys/fs/cgroup/cgroup.controllers': 'cpuset cpu memory hugetlb pids\n',
    'usr/bin/kubelet': `#!/bin/sh\necho Kubernetes v${kubernetes}.2\n`,
    [`usr/bin/${oci}`]: `#!/bin/sh\necho ${oci} version ${version}\n`,
    [`proc/${KUBELET_PID}/comm`]: 'kubelet\n',
    [`proc/${KUBELET_PID}/cmdline`]: '/usr/bin/kubelet\0--config\0/var/lib/kubelet/config.yaml\0',
    [`proc/${KUBELET_PID}/stat`]: statLine(100),
    'var/lib/kubelet/config.yaml': JSON.stringify(restarts.at(-1) ?? scenario.node.kubelet),
    'var/lib/kubelet/cpu_manager_state': JSON.stringify(cpuManagerState),
    'var/lib/kubelet/memory_manager_state': JSON.stringify(memoryManagerState),
  };
  for (const [i, [owner, cgroup]] of Object.entries<{ path; files; oomScoreAdj }>(cgroups).entries()) {
    const [folder, pid] = [folderOf(owner, cgroup), 1000 + i];
    for (const [name, text] of Object.entries(cgroup.files)) files[`${folder}/${name}`] = `${text}\n`;
    files[`${folder}/cgroup.procs`] = cgroup.oomScoreAdj === undefined ? '' : `${pid}\n`;
    files[`proc/${pid}/oom_score_adj`] = `${cgroup.oomScoreAdj}\n`;
    files[`proc/${pid}/stat`] = statLine(pid);
  }
  return files;
}

/** The names that a kubelet gives its logs. */
export function logsOf(pods, cgroups): Layout {
  const names = pods.flatMap(({ metadata: { name, uid }, spec }) => [
    `pods/default_${name}_${uid}/0.log`,
    ...spec.containers
      .filter((container) => cgroups[`container:default/${name}/${container.name}`])
      .map(
        (container) =>
          `containers/${name}_default_${container.name}-${idOf(`container:default/${name}/${container.name}`)}.log`,
      ),
  ]);
  return Object.fromEntries(names.map((name) => [`var/log/${name}`, '']));
}

export function patched(spec, patch) {
  const merged = (own, change) =>
    change
      ? {
          ...own,
          resources: {
            requests: { ...own.resources?.requests, ...change.requests },
            limits: { ...own.resources?.limits, ...change.limits },
          },
        }
      : own;
  const list = (name) =>
    spec[name]?.map((own) => merged(own, patch[name]?.find((other) => other.name === own.name)?.resources));
  return { ...merged(spec, patch.resources), containers: list('containers'), initContainers: list('initContainers') };
}

/** The pods that have cgroups after one step, with the resizes that had gone through by then. */
export function podsOf({ scenario, expect }, step: number = expect.findLastIndex((each) => each?.cgroups)) {
  const pods = new Map();
  for (const [i, { create, resize }] of scenario.steps.slice(0, step + 1).entries()) {
    if (create) pods.set(create.metadata.name, create);
    if (expect[i]?.outcome !== 'resized') continue;
    const { metadata, spec, ...rest } = pods.get(resize.pod);
    pods.set(resize.pod, { ...rest, metadata: { ...metadata, generation: 2 }, spec: patched(spec, resize.patch.spec) });
  }
  return [...pods.values()].filter(({ metadata }) => expect[step].cgroups[`pod:default/${metadata.name}`]);
}

/** Calls `use` with the path of the archive, which is removed afterwards. */
export function withCapture<Result>(layout: Layout, use: (archive: string, root: string) => Result): Result {
  const folder = mkdtempSync(join(tmpdir(), 'cgplan-capture-'));
  const [root, archive] = [join(folder, 'the root'), join(folder, 'node.tar.gz')];
  try {
    for (const [path, text] of Object.entries(layout)) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), text, { mode: path.startsWith('usr/bin/') ? 0o755 : 0o644 });
    }
    writeFileSync(archive, execFileSync(SHELL, ['-s', root], { input: CAPTURE_SCRIPT }));
    return use(archive, root);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
