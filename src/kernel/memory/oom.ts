import type { Cgroup } from '../cgroup.js';
import { type Process, UNKILLABLE } from '../process.js';
import { countEvent, type Ledger } from './ledger.js';

export interface OomKill {
  /** The cgroup whose `memory.max` was hit, or the root if the machine ran out. */
  readonly domain: Cgroup;
  /** The process with the highest score. */
  readonly chosen: Process;
  /** Those that die: the chosen one, and with `memory.oom.group` all of its group. */
  readonly victims: readonly Process[];
  /** Every process that could have been chosen. */
  readonly candidates: readonly Process[];
}

function killableIn(ledger: Ledger, cgroup: Cgroup): Process[] {
  return cgroup
    .subtree()
    .flatMap((below) => [...ledger.accountOf(below).processes])
    .filter((process) => process.oomScoreAdj !== UNKILLABLE);
}

/** `oom_badness`: a process's pages, plus `oom_score_adj` thousandths of all that the domain may hold. */
function scorer(ledger: Ledger, domain: Cgroup): (process: Process) => number {
  const memory = domain.parent ? domain.memory.max : ledger.machine.total;
  const thousandth = Math.floor((memory + Math.min(ledger.swapLimitOf(domain), ledger.machine.swap)) / 1000);
  return ({ resident, swapped, oomScoreAdj }) => resident + swapped + oomScoreAdj * thousandth;
}

/** Decides who dies, and counts the events. On a tie the newest process is chosen. */
export function chooseVictims(ledger: Ledger, domain: Cgroup): OomKill | undefined {
  if (domain.parent) countEvent(domain, 'oom');
  const candidates = killableIn(ledger, domain);
  if (candidates.length === 0) return undefined;
  const score = scorer(ledger, domain);
  const chosen = candidates.reduce((a, b) => ((score(a) - score(b) || a.birth - b.birth) > 0 ? a : b));
  const { lineage } = chosen.cgroup;
  const group = lineage.slice(0, lineage.indexOf(domain) + 1).findLast((cgroup) => cgroup.memory.oomGroup);
  const victims = group ? killableIn(ledger, group) : [chosen];
  if (group) countEvent(group, 'oom_group_kill');
  // The kernel kills the chosen process, then everything in the group, and so counts the chosen one twice.
  for (const victim of group ? [chosen, ...victims] : victims) countEvent(victim.cgroup, 'oom_kill');
  return { domain, chosen, victims, candidates };
}
