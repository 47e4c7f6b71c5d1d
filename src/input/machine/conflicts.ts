/** Two sources that disagree on CPUs, cores, sockets or NUMA nodes cannot describe one machine. */

import { CpuSet } from '../../model/cpuset.js';
import { InputError, type Problem, problem } from '../../model/diagnostic.js';
import type { InstanceType } from '../../model/instance-type.js';
import { groupBy } from '../../util/group.js';
import { cutShort } from '../../util/values.js';
import { type ByCpu, type Description, type Facts, sortedIds } from './description.js';

const countIds = (table: ByCpu | undefined): number | undefined => table && sortedIds(table.values()).length;

export function cpuCountOf({ cpus, cpuCount, socketCount, coresPerSocket, threadsPerCore }: Facts): number | undefined {
  return (
    cpus?.size ??
    cpuCount ??
    (socketCount && coresPerSocket && threadsPerCore && socketCount * coresPerSocket * threadsPerCore)
  );
}

/** A cloud can turn SMT off. An unknown count agrees with any type. */
export const hasCpusOf = ({ vcpus, threadsPerCore = 2 }: InstanceType, count: number | undefined): boolean =>
  count === undefined || count === vcpus || count === vcpus / threadsPerCore;

/** Unknown if the sockets differ, as they do when some cores are offline. */
function coresPerSocketOf({ coresPerSocket, cores, socketOf }: Facts): number | undefined {
  if (!cores || !socketOf) return coresPerSocket;
  const sizes = [...groupBy(cores, ({ cpus }) => socketOf.get(cpus[0] ?? 0)).values()].map((own) => own.length);
  return sortedIds(sizes).length === 1 ? sizes[0] : undefined;
}

const COUNTS: readonly (readonly [what: string, of: (facts: Facts) => number | string | undefined])[] = [
  ['the number of CPUs', cpuCountOf],
  ['the instance type', (facts) => facts.instance?.name],
  ['the online CPUs', (facts) => facts.cpus?.toString()],
  ['the number of sockets', (facts) => countIds(facts.socketOf) ?? facts.socketCount],
  ['the number of NUMA nodes with CPUs', (facts) => countIds(facts.nodeOf) ?? facts.nodeCount],
  ['the NUMA node ids', (facts) => facts.nodeIds && `${CpuSet.of(facts.nodeIds)}`],
  ['the cores in a socket', coresPerSocketOf],
  [
    'the threads in a core',
    (facts) => facts.cores?.reduce((most, core) => Math.max(most, core.cpus.length), 0) ?? facts.threadsPerCore,
  ],
];

/** Tools number sockets and cores in their own ways, so each CPU is compared by the company it keeps. */
function companyOf(groups: Iterable<readonly number[]>): Map<number, string> {
  const company = new Map<number, string>();
  for (const cpus of groups) {
    const text = `CPUs ${CpuSet.of(cpus)}`;
    for (const cpu of cpus) company.set(cpu, text);
  }
  return company;
}

const PLACES: readonly (readonly [what: string, of: (facts: Facts) => ReadonlyMap<number, unknown> | undefined])[] = [
  ['NUMA node', (facts) => facts.nodeOf],
  ['core', ({ cores }) => cores && companyOf(cores.map((core) => core.cpus))],
  ['socket', ({ socketOf }) => socketOf && companyOf(groupBy(socketOf.keys(), (cpu) => socketOf.get(cpu)).values())],
];

const nameOf = ({ name, part }: Description): string => (part ? `${name} (${part})` : name);

/** `what: 64 in a.txt, but 80 in b.txt`. */
export const printConflict = (
  what: string,
  [a, b]: readonly unknown[],
  earlier: Description,
  later: Description,
): string =>
  `the sources disagree on ${what}: ${cutShort(String(a))} in ${nameOf(earlier)}, but ${cutShort(String(b))} in ${nameOf(later)}`;

export function checkSameLayout(earlier: Description, later: Description): void {
  const problems: Problem[] = [];
  const report = (what: string, values: readonly unknown[]): void => {
    const remedy = 'Give sources that describe one machine, or describe another in full with a spec.';
    problems.push(problem(printConflict(what, values, earlier, later), { at: later.source, remedy }));
  };
  for (const [what, of] of COUNTS) {
    const values = [of(earlier.facts), of(later.facts)];
    if (values.includes(undefined) || values[0] === values[1]) continue;
    report(what, values);
    if (of === cpuCountOf) break;
  }
  for (const [what, of] of problems.length > 0 ? [] : PLACES) {
    const [a, b] = [of(earlier.facts), of(later.facts)];
    const cpu = a && b && [...a.keys()].find((own) => a.get(own) !== b.get(own));
    if (cpu !== undefined) report(`the ${what} of CPU ${cpu}`, [a?.get(cpu), b?.get(cpu) ?? 'none']);
  }
  const pairs = [
    [earlier, later],
    [later, earlier],
  ] as const;
  for (const [{ facts: own }, { facts: other }] of problems.length > 0 ? [] : pairs) {
    if (!own.instance || cpuCountOf(own) !== undefined || hasCpusOf(own.instance, cpuCountOf(other))) continue;
    report(
      'the number of CPUs',
      [earlier, later].map(({ facts }) => cpuCountOf(facts) ?? own.instance?.vcpus),
    );
  }
  for (const [spec, listing] of pairs.filter(([a, b]) => a.facts.numbering && !a.facts.cores && b.facts.cores)) {
    const message = `${nameOf(listing)} already shows which CPUs are siblings, so numbering=${spec.facts.numbering} cannot apply`;
    problems.push(problem(message, { at: spec.source, remedy: 'Leave numbering out.' }));
  }
  if (problems.length > 0) throw new InputError(problems);
}
