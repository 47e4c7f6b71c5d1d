/** Bounds on input, each well above real use. docs/input.md lists those that real input can near. */

/** Bytes in a file that is read whole. V8 has no strings of 512 MiB. */
export const MAX_FILE_BYTES = 500 * 2 ** 20;

/** A List that is read item by item. 150,000 pods of 25 kB each fit. */
export const MAX_LIST_BYTES = 4 * 2 ** 30;
export const MAX_LIST_ITEMS = 2_000_000;

/** Levels of maps and lists in one document. */
export const MAX_NESTING = 200;

/** Values that aliases may add to one file, beyond one for each of its characters. */
export const MAX_ALIASED_VALUES = 1_000_000;

/** Levels of folders, which also ends a loop of symbolic links. */
export const MAX_FOLDER_DEPTH = 32;

/** Files and folders below one folder that is given as input. */
export const MAX_FOLDER_ENTRIES = 200_000;

/** One description of a machine: its bytes; its characters and lines if plain text; its XML elements or maps. */
export const MAX_MACHINE_BYTES = 32 * 2 ** 20;
export const MAX_MACHINE_TEXT = 2 * 2 ** 20;
export const MAX_MACHINE_LINES = 50_000;
export const MAX_MACHINE_ELEMENTS = 150_000;

/** Characters in a file of kubelet flags, also once its variables are filled in. */
export const MAX_COMMAND_LINE = 1_000_000;

/** Devices of one resource on one node. */
export const MAX_DEVICES = 100_000;

/** Pods of one workload: all that the largest supported cluster holds. */
export const MAX_REPLICAS = 150_000;

/** Nodes in one pool: four times the largest supported cluster. */
export const MAX_POOL_NODES = 20_000;

/** Pods of all the workloads that are read together. */
export const MAX_PODS = 1_000_000;

/** Containers in one list of a pod or a patch. */
export const MAX_CONTAINERS = 1000;

/** What a load may ask of `simulate`. docs/simulate.md lists the same. */
export const MAX_SIMULATED_SECONDS = 30 * 86_400;
export const MAX_LOAD_BYTES = 2 ** 46;
export const MAX_LOAD_COUNT = 1e9;
export const MAX_LOAD_THREADS = 10_000;
export const MAX_LOAD_PROCESSES = 1000;
export const MAX_REQUESTS_PER_SECOND = 1e6;
export const MAX_CASE_CGROUPS = 10_000;

/** Bytes in a capture, packed or unpacked. */
export const MAX_CAPTURE_BYTES = 128 * 2 ** 20;
