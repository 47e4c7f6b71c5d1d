// What src/allocator/wasm.ts sees. Sets of CPUs cross in memory, and NUMA masks as their low and high 32 bits.
export { CPU_INPUT, CPU_SET_BYTES, REUSABLE_INPUT } from './cpus';
export {
  addCpuHints,
  addDeviceGroup,
  addFixedHint,
  addImpossible,
  beginDeviceHints,
  endDeviceHints,
} from './hints/describe';
export { DISTANCE_INPUT } from './hints/distances';
export { HINT_INPUT, HINT_INPUT_BYTES, mergeExplicit } from './hints/explicit';
export { beginLists } from './hints/lists';
export {
  ALLOCATABLE_INPUT,
  addMemoryDemand,
  addReusableMemory,
  beginMemoryHints,
  CELLS_INPUT,
  endMemoryHints,
  FREE_INPUT,
} from './hints/memory';
export { bestOwnHint, mergeLists, summarise } from './hints/merge';
export { MACHINE, MACHINE_BYTES } from './machine';
export {
  CRASHES,
  DONE,
  HANGS,
  IRREGULAR,
  MASK_OUTPUT,
  MISCOUNTED,
  NOTHING,
  OUT_OF_STEPS,
  OVERWRITTEN,
  PREFERRED,
  SHORTAGE,
  SPLITS_CORES,
  STALLS,
  STATUS_BITS,
  setStepBudget,
  TOO_LARGE,
  VALUE_OUTPUT,
} from './outcome';
export { CPU_OUTPUT, selectCpus } from './select/select';
