/** Who may enable controllers and who may hold processes: the "no internal process" rule and its exception. */
import { type Cgroup, CONTROLLERS, type ControllerName } from '../cgroup.js';
import type { KernelServices } from '../control-file.js';
import { fail } from '../errno.js';
import { trim } from '../parse.js';

/** These can divide a resource between a cgroup's own threads and its children. */
const isThreaded = (name: ControllerName): boolean => name === 'cpuset' || name === 'cpu' || name === 'pids';

const isThreadRoot = (cgroup: Cgroup): boolean =>
  cgroup.processes.size > 0 && cgroup.parent !== undefined && cgroup.enabled.some(isThreaded);

const couldBeThreadRoot = (cgroup: Cgroup): boolean =>
  cgroup.enabled.every(isThreaded) && ![...cgroup.children.values()].some((child) => child.populated);

export function typeOf(cgroup: Cgroup): 'domain' | 'domain threaded' | 'domain invalid' {
  if (cgroup.parent?.lineage.some(isThreadRoot)) return 'domain invalid';
  return isThreadRoot(cgroup) ? 'domain threaded' : 'domain';
}

export function checkMayHoldProcesses(cgroup: Cgroup): void {
  if (typeOf(cgroup) === 'domain invalid') fail('EOPNOTSUPP');
  if (cgroup.parent && cgroup.enabled.length > 0 && !couldBeThreadRoot(cgroup)) fail('EBUSY');
}

function checkMayEnable(cgroup: Cgroup, names: readonly ControllerName[]): void {
  if (names.length === 0 || !cgroup.parent) return;
  const [type, allThreaded] = [typeOf(cgroup), names.every(isThreaded)];
  if (type === 'domain invalid' || (type === 'domain threaded' && !allThreaded)) fail('EOPNOTSUPP');
  if (cgroup.processes.size > 0 && !(allThreaded && couldBeThreadRoot(cgroup))) fail('EBUSY');
}

/** Whether each controller that is named should be on. The last word about one counts. */
function parseRequest(text: string): Map<ControllerName, boolean> {
  const wanted = new Map<ControllerName, boolean>();
  for (const word of trim(text).split(' ')) {
    if (word === '') continue;
    const name = CONTROLLERS.find((known) => known === word.slice(1));
    if (name === undefined || !/^[+-]/.test(word)) fail('EINVAL');
    wanted.set(name, word.startsWith('+'));
  }
  return wanted;
}

/** A node writes the same request to every pod. */
let latest: { readonly text: string; readonly wanted: ReadonlyMap<ControllerName, boolean> } | undefined;

export function writeSubtreeControl(cgroup: Cgroup, text: string, { controllers }: KernelServices): void {
  if (latest?.text !== text) latest = { text, wanted: parseRequest(text) };
  const { wanted } = latest;
  const changing = CONTROLLERS.filter((name) => wanted.get(name) === !cgroup.enabled.includes(name));
  if (changing.length === 0) return;
  const children = [...cgroup.children.values()];
  for (const name of changing) {
    if (wanted.get(name) && !cgroup.controllers.includes(name)) fail('ENOENT');
    if (children.some((child) => child.enabled.includes(name))) fail('EBUSY');
  }
  const enabling = changing.filter((name) => wanted.get(name));
  checkMayEnable(cgroup, enabling);
  const clashes = (directory: string): boolean =>
    enabling
      .map((name) => controllers[name].files)
      .some((files) => Object.hasOwn(files, directory) && files[directory]?.root !== 'only');
  if (children.some((child) => [...child.children.keys()].some(clashes))) fail('EEXIST');

  cgroup.enabled = CONTROLLERS.filter((name) => wanted.get(name) ?? cgroup.enabled.includes(name));
  for (const name of changing) if (!wanted.get(name)) children.forEach(controllers[name].forget);
}
