/** How far the model may be from a recording of a real kernel. docs/fidelity.md has the measured error. */
const MIB = 2 ** 20;

interface Recording {
  seconds: number;
  workloads: Record<string, { threads?: number; memory?: { cache?: number } }>;
  observed: object;
  observedClassicLru?: object;
  unchecked?: string[];
}

export interface Comparison {
  /** The cgroup, the file and, in a keyed file, the key. */
  keys: string[];
  figure: string;
  value: number;
  /** Over the repeats. */
  low: number;
  high: number;
}

const below = (tree: unknown, keys: string[]) =>
  keys.reduce((part, key) => (part as Record<string, unknown>)?.[key], tree);

function leaves(tree: object, keys: string[] = []): string[][] {
  return Array.isArray(tree) ? [keys] : Object.entries(tree).flatMap(([key, part]) => leaves(part, [...keys, key]));
}

/** Each recorded figure that chance does not decide, beside the model's. */
export function comparisons(recording: Recording, modelled: object): Comparison[] {
  return leaves(recording.observed)
    .map((keys) => {
      const ends = [recording.observed, recording.observedClassicLru].flatMap(
        (tree) => (below(tree, keys) ?? []) as number[],
      );
      return {
        keys,
        figure: keys.at(-1)!,
        value: below(modelled, keys) as number,
        low: Math.min(...ends),
        high: Math.max(...ends),
      };
    })
    .filter(({ figure }) => !recording.unchecked?.includes(figure));
}

export function isWithinTolerance(
  { seconds, workloads }: Recording,
  { keys, figure, value, low, high }: Comparison,
): boolean {
  const within = (...slacks: number[]) => Math.max(low - value, value - high) <= Math.max(...slacks);
  // These count the kernel's retries, so only whether there were any is compared.
  if (keys[1]!.startsWith('memory.events') && !figure.includes('kill')) return value === 0 ? low === 0 : high > 0;
  if (figure === 'usage_usec') return within(0.03 * high, 1e4 * seconds);
  if (figure.startsWith('nr_')) return high === 0 ? value === 0 : within(0.05 * high, 2);
  if (figure.endsWith('_usec')) return within(0.1 * high);
  if (figure === 'jobsDone') return within(workloads[keys[0]!]!.threads ?? 1);
  if (keys[1] === 'responseMs') return within(0.1 * high, 4);
  if (!/^memory\.(current|peak|stat)$/.test(keys[1]!)) return within(0);
  const readers = Object.values(workloads).filter(({ memory }) => memory?.cache).length;
  return readers > 1 ? within(0.05 * high, 8 * MIB) : within(2 * MIB);
}
