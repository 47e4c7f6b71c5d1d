export { type CgroupFs, type CgroupFsOptions, createCgroupFs } from './kernel/cgroupfs.js';
