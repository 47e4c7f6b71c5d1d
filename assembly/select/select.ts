// The static policy's choice of CPUs.
import { slotsAt } from '../arrays';
import { CPU_INPUT, CPU_SET_BYTES, Cpus, clearCpus, copyCpus, copyWithin, countIn } from '../cpus';
import { machine } from '../machine';
import { lowest, MAX_NODES } from '../masks';
import {
  beginCall,
  DONE,
  endCall,
  fail,
  HANGS,
  hasFailed,
  IRREGULAR,
  MISCOUNTED,
  SHORTAGE,
  TOO_LARGE,
  VALUE_OUTPUT,
} from '../outcome';
import { chooseNodes, givers, spillers } from './candidates';
import { rankedNodes, rankLevels } from './order';
import { packedPool, takePacked } from './packed';
import { spread } from './spread';

export const CPU_OUTPUT: usize = memory.data(CPU_SET_BYTES, 8);

let missing: i32 = 0;
let spreadsOverCores = false;

/** Moves CPUs from the pool to the result. */
function accept(taken: Cpus): void {
  const pool = slotsAt<u32>(CPU_INPUT);
  for (let word = machine().words - 1; word >= 0; word--) {
    if (taken[word] === 0) continue;
    pool[word] &= ~taken[word];
    slotsAt<u32>(CPU_OUTPUT)[word] |= taken[word];
    missing -= i32(popcnt(taken[word]));
  }
}

/** A node that has too few gives nothing. */
function takeFromNode(position: i32, count: i32): bool {
  const cpus = spread().units[position].cpus;
  if (countIn(slotsAt<u32>(CPU_INPUT), cpus) < count) return false;
  copyWithin(packedPool(), slotsAt<u32>(CPU_INPUT), cpus);
  accept(takePacked(count, spreadsOverCores, false, false));
  return true;
}

function takeDistribution(share: i32): void {
  for (let rest = givers; rest !== 0; rest &= rest - 1) takeFromNode(lowest(rest), share);
  let groups = spread().groupsToSpill(share);
  while (groups > 0 && !hasFailed()) {
    const before = groups;
    for (let rest = spillers; rest !== 0 && groups > 0; rest &= rest - 1) {
      if (takeFromNode(lowest(rest), spread().group)) groups--;
    }
    if (groups === before) fail(HANGS);
  }
  store<i32>(VALUE_OUTPUT, missing);
  if (missing > 0) fail(MISCOUNTED);
}

function listNodes(): void {
  rankLevels(slotsAt<u32>(CPU_INPUT));
  const nodes = rankedNodes();
  if (machine().cpuNodeCount > MAX_NODES) fail(TOO_LARGE);
  if (nodes.length > MAX_NODES) fail(IRREGULAR);
  spread().length = hasFailed() ? 0 : nodes.length;
  for (let position = 0; position < spread().length; position++) {
    const unit = nodes.unitAt(position);
    for (let earlier = 0; earlier < position; earlier++) if (spread().units[earlier] === unit) fail(IRREGULAR);
    spread().units[position] = unit;
    spread().free[position] = nodes.countAt(position);
  }
}

/** Returns false if packed selection must serve instead. */
function distribute(count: i32, group: i32, alignBySocket: bool, lowersShare: bool): bool {
  if (count % group !== 0) return false;
  spread().count = count;
  spread().group = group;
  spread().bySocket = alignBySocket && lowersShare;
  listNodes();
  if (!hasFailed() && !chooseNodes()) return false;
  if (!hasFailed()) takeDistribution(lowersShare ? spread().loweredShare(givers) : spread().evenShare());
  return true;
}

/** Selects `count` CPUs, at least one, from `CPU_INPUT` into `CPU_OUTPUT`. */
export function selectCpus(
  count: i32,
  fullCores: bool,
  acrossNuma: bool,
  acrossCores: bool,
  byCache: bool,
  alignBySocket: bool,
  lowersShare: bool,
  cacheSplitsCore: bool,
): i32 {
  beginCall();
  if (countIn(slotsAt<u32>(CPU_INPUT), machine().cpus) < count) return endCall(SHORTAGE);
  clearCpus(slotsAt<u32>(CPU_OUTPUT));
  missing = count;
  spreadsOverCores = acrossCores;
  if (!acrossNuma || !distribute(count, fullCores ? machine().threadsPerCore : 1, alignBySocket, lowersShare)) {
    copyCpus(packedPool(), slotsAt<u32>(CPU_INPUT));
    accept(takePacked(count, acrossCores, byCache && !acrossNuma, cacheSplitsCore));
  }
  return endCall(DONE);
}
