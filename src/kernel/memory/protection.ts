/** What `memory.min` and `memory.low` come to, under `memory_recursiveprot`, when one cgroup is reclaimed. */
import type { Cgroup } from '../cgroup.js';

export interface Protection {
  readonly cgroup: Cgroup;
  /** Effective values, in pages. */
  readonly min: number;
  readonly low: number;
}

type Setting = 'min' | 'low';

const claimOf = (cgroup: Cgroup, setting: Setting): number => Math.min(cgroup.usage.pages, cgroup.memory[setting]);

/** Divides a parent's effective protection: by the children's claims, then what is left by their other usage. */
function divider(parent: Protection, setting: Setting): (child: Cgroup) => number {
  const afforded = parent[setting];
  if (afforded === 0) return () => 0;
  let claimed = 0;
  for (const child of parent.cgroup.children.values()) claimed += claimOf(child, setting);
  const unclaimedUsage = parent.cgroup.usage.pages - claimed;
  return (child) => {
    const claim = claimOf(child, setting);
    if (claimed > afforded) return Math.floor((claim * afforded) / claimed);
    if (unclaimedUsage <= 0) return claim;
    return claim + Math.floor(((afforded - claimed) * (child.usage.pages - claim)) / unclaimedUsage);
  };
}

/** The target, which has no protection, and each cgroup below it that `matters`. Its children have face value. */
export function protectionsUnder(target: Cgroup, matters: (cgroup: Cgroup) => boolean): Protection[] {
  const found: Protection[] = [{ cgroup: target, min: 0, low: 0 }];
  for (const parent of found) {
    if (parent.cgroup.children.size === 0) continue;
    const effective = (setting: Setting): ((child: Cgroup) => number) =>
      parent.cgroup === target ? (child) => child.memory[setting] : divider(parent, setting);
    const [min, low] = [effective('min'), effective('low')];
    for (const child of parent.cgroup.children.values()) {
      if (matters(child)) found.push({ cgroup: child, min: min(child), low: low(child) });
    }
  }
  return found;
}
