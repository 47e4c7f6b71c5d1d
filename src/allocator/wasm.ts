/** The one instance of the WebAssembly core. It holds scratch space and one machine's tables, and no other state. */
import { CpuSet, MAX_NUMA_NODES } from '../model/cpuset.js';
import type { Undecided } from './hints.js';
import { cpuWordsOf, machineTables } from './tables.js';
import type { Topology } from './topology.js';
import { WASM_BASE64 } from './wasm.generated.js';

/** What one call may spend. A step is about one pass over the NUMA nodes. */
export const STEP_BUDGET = 20_000_000;

/** A boolean would be converted on each crossing. */
type Flag = 0 | 1;
export const flag = (isSet: boolean): Flag => (isSet ? 1 : 0);

/** See assembly/index.ts. A NUMA mask is passed as its low and high 32 bits. */
interface Calls {
  setStepBudget(steps: number): void;
  selectCpus(
    count: number,
    fullCores: Flag,
    acrossNuma: Flag,
    acrossCores: Flag,
    byCache: Flag,
    alignBySocket: Flag,
    lowersShare: Flag,
    cacheSplitsCore: Flag,
  ): number;
  beginLists(): void;
  addCpuHints(count: number, reusable: number, bySocket: Flag): void;
  beginDeviceHints(low: number, high: number): void;
  addDeviceGroup(low: number, high: number, total: number, free: number, reusable: number): void;
  endDeviceHints(count: number): void;
  beginMemoryHints(): void;
  addMemoryDemand(bytes: number): void;
  addReusableMemory(low: number, high: number): void;
  endMemoryHints(keepEmpty: Flag): void;
  addFixedHint(low: number, high: number): void;
  addImpossible(): void;
  mergeLists(oneNode: Flag, settles: Flag, preferClosest: Flag): number;
  bestOwnHint(low: number, high: number): number;
  summarise(): number;
  mergeExplicit(count: number, low: number, high: number, oneNode: Flag, preferClosest: Flag): number;
}

const CODES = [
  'DONE',
  'NOTHING',
  'SHORTAGE',
  'MISCOUNTED',
  'HANGS',
  'CRASHES',
  'OUT_OF_STEPS',
  'TOO_LARGE',
  'IRREGULAR',
  'STATUS_BITS',
  'PREFERRED',
  'STALLS',
  'OVERWRITTEN',
  'SPLITS_CORES',
] as const;

type Codes = Readonly<Record<(typeof CODES)[number], number>>;

function decodeBase64(text: string): Uint8Array<ArrayBuffer> {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

export class Core {
  readonly calls: Calls;
  readonly codes: Codes;
  /** The memory cannot grow, so these views stay valid. */
  readonly cpuInput: Int32Array;
  readonly reusableInput: Int32Array;
  readonly cellsInput: Int32Array;
  readonly allocatableInput: Float64Array;
  readonly freeInput: Float64Array;
  readonly hintInput: Int32Array;
  readonly distanceInput: Int32Array;
  readonly maskOutput: Int32Array;
  private readonly wholeMaskOutput: BigUint64Array;
  private readonly cpuOutput: Int32Array;
  private readonly valueOutput: Int32Array;
  private readonly machine: Int32Array;
  private readonly tables = new WeakMap<Topology, Int32Array>();
  private loaded: Topology | undefined;
  private cpuWords = 0;

  constructor() {
    const { exports } = new WebAssembly.Instance(new WebAssembly.Module(decodeBase64(WASM_BASE64)));
    const { buffer } = exports.memory as WebAssembly.Memory;
    const constant = (name: string): number => (exports[name] as WebAssembly.Global).value;
    const ints = (name: string, length: number): Int32Array => new Int32Array(buffer, constant(name), length);
    const cpuSetWords = constant('CPU_SET_BYTES') / 4;
    this.calls = { ...exports } as unknown as Calls;
    this.codes = Object.fromEntries(CODES.map((name) => [name, constant(name)])) as Codes;
    this.cpuInput = ints('CPU_INPUT', cpuSetWords);
    this.reusableInput = ints('REUSABLE_INPUT', cpuSetWords);
    this.cellsInput = ints('CELLS_INPUT', 2 * MAX_NUMA_NODES);
    this.allocatableInput = new Float64Array(buffer, constant('ALLOCATABLE_INPUT'), MAX_NUMA_NODES);
    this.freeInput = new Float64Array(buffer, constant('FREE_INPUT'), MAX_NUMA_NODES);
    this.hintInput = ints('HINT_INPUT', constant('HINT_INPUT_BYTES') / 4);
    this.distanceInput = ints('DISTANCE_INPUT', MAX_NUMA_NODES * MAX_NUMA_NODES);
    this.maskOutput = ints('MASK_OUTPUT', 2);
    this.wholeMaskOutput = new BigUint64Array(buffer, constant('MASK_OUTPUT'), 1);
    this.cpuOutput = ints('CPU_OUTPUT', cpuSetWords);
    this.valueOutput = ints('VALUE_OUTPUT', 1);
    this.machine = ints('MACHINE', constant('MACHINE_BYTES') / 4);
    this.calls.setStepBudget(STEP_BUDGET);
  }

  /** A machine's tables are built once; changing machines is one copy. */
  load(topology: Topology): void {
    if (topology === this.loaded) return;
    const tables = this.tables.get(topology) ?? machineTables(topology, this.machine.byteOffset);
    this.tables.set(topology, tables);
    this.machine.set(tables);
    this.loaded = topology;
    this.cpuWords = cpuWordsOf(topology);
  }

  writeCpus(input: Int32Array, cpus: CpuSet): void {
    let link: CpuSet | undefined = cpus;
    for (let index = 0; index < this.cpuWords; index += 2, link = link?.rest) {
      input[index] = link === undefined ? 0 : link.low;
      input[index + 1] = link === undefined ? 0 : link.high;
    }
  }

  readCpus(): CpuSet {
    const { cpuOutput } = this;
    let cpus: CpuSet | undefined;
    for (let index = this.cpuWords - 2; index >= 0; index -= 2) {
      const low = cpuOutput[index] as number;
      const high = cpuOutput[index + 1] as number;
      if (cpus !== undefined || (low | high) !== 0) cpus = CpuSet.ofLink(low, high, cpus);
    }
    return cpus ?? CpuSet.EMPTY;
  }

  readNodes(): CpuSet {
    return CpuSet.ofLink(this.maskOutput[0] as number, this.maskOutput[1] as number);
  }

  readMask(): bigint {
    return this.wholeMaskOutput[0] ?? 0n;
  }

  readValue(): number {
    return this.valueOutput[0] ?? 0;
  }

  /** Words for a result whose status is none of those that the caller expects. */
  undecided(result: number): Undecided {
    const because = (cause: Undecided['cause'], message: string): Undecided => ({
      outcome: 'undecided',
      cause,
      message,
    });
    switch (result & this.codes.STATUS_BITS) {
      case this.codes.HANGS:
        return because('hang', 'the kubelet would loop for ever in distribute-cpus-across-numa, placing the last CPUs');
      case this.codes.CRASHES:
        return because(
          'crash',
          'the kubelet can crash in prefer-closest-numa-nodes, because the NUMA node ids have gaps',
        );
      case this.codes.OUT_OF_STEPS:
        return because('budget', 'the exact search over NUMA nodes ran out of steps');
      case this.codes.IRREGULAR:
        return because(
          'size',
          'distribute-cpus-across-numa is not modelled where NUMA nodes outnumber and span sockets',
        );
      default:
        return because('size', "the request has more parts than the allocator's fixed memory holds");
    }
  }
}

let instance: Core | undefined;

/** Started on first use, so that a node without static policies never pays for it. */
export function sharedCore(): Core {
  instance ??= new Core();
  return instance;
}

export function coreFor(topology: Topology): Core {
  const core = sharedCore();
  core.load(topology);
  return core;
}
