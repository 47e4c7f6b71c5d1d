// How a call ends: one status, plus flags. TypeScript reads these numbers from the module and turns them into words.

export const DONE: i32 = 0;
/** No mask qualifies. */
export const NOTHING: i32 = 1;
/** The pool is too small. */
export const SHORTAGE: i32 = 2;
/** A distribution took too few CPUs; `VALUE_OUTPUT` holds how many are missing. */
export const MISCOUNTED: i32 = 3;
export const HANGS: i32 = 4;
export const CRASHES: i32 = 5;
export const OUT_OF_STEPS: i32 = 6;
/** The question does not fit in the fixed memory. */
export const TOO_LARGE: i32 = 7;
/** A distribution over a NUMA node that upstream lists twice, once for each of its sockets. */
export const IRREGULAR: i32 = 8;
export const STATUS_BITS: i32 = 15;

export const PREFERRED: i32 = 16;
export const STALLS: i32 = 32;
export const OVERWRITTEN: i32 = 64;
/** Some CPUs were taken one by one. */
export const SPLITS_CORES: i32 = 128;

export const MASK_OUTPUT: usize = memory.data(8, 8);
export const VALUE_OUTPUT: usize = memory.data(4, 4);

const STALL_NANOSECONDS: f64 = 1e9;

let budget: i32 = 0;
let stepsLeft: i32 = 0;
let failure: i32 = DONE;
let flags: i32 = 0;
let upstreamNanoseconds: f64 = 0;

/** A step is about one pass over the NUMA nodes. */
export function setStepBudget(steps: i32): void {
  budget = steps;
}

export function beginCall(): void {
  stepsLeft = budget;
  failure = DONE;
  flags = 0;
  upstreamNanoseconds = 0;
}

/** The first failure stands, and outranks whatever a search that was cut short goes on to return. */
export function fail(status: i32): void {
  if (failure === DONE) failure = status;
}

export function hasFailed(): bool {
  return failure !== DONE;
}

/** Returns whether the work may go on. */
export function spend(steps: i32): bool {
  stepsLeft -= steps;
  if (stepsLeft < 0) fail(OUT_OF_STEPS);
  return failure === DONE;
}

export function raise(flag: i32): void {
  flags |= flag;
}

/** Adds to the estimate of how long the kubelet would take. The unit costs are fitted to its recorded times. */
export function chargeUpstream(nanoseconds: f64): void {
  upstreamNanoseconds += nanoseconds;
}

export function endCall(status: i32): i32 {
  return (failure === DONE ? status : failure) | flags | (upstreamNanoseconds >= STALL_NANOSECONDS ? STALLS : 0);
}

/** Ends a search for a mask, where 0 means that there is none. */
export function endWithMask(mask: u64): i32 {
  store<u64>(MASK_OUTPUT, mask);
  return endCall(mask === 0 ? NOTHING : DONE);
}
