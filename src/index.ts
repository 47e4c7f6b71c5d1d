export { type HintMerge, type MergedHint, mergeTopologyHints, type TopologyHint } from './allocator/explicit.js';
export type { Undecided } from './allocator/hints.js';
export { type CgroupFs, type CgroupFsOptions, createCgroupFs } from './kernel/cgroupfs.js';
