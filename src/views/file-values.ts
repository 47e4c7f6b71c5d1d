/** A cgroup file's raw text, with what it means beside it. */
import { CpuSet } from '../model/cpuset.js';
import { plural, printBytes, printDuration, printMillicores } from '../model/units.js';

const UNBOUNDED_HUGETLB = `${2n ** 62n}`;

function quotaMeaning(text: string): string {
  const [quota, period] = text.split(' ').map(Number);
  if (!quota || !period) return 'no quota';
  const millicores = (1000 * quota) / period;
  const cpus = millicores % 1000 === 0 ? plural(millicores / 1000, 'CPU') : printMillicores(millicores);
  return `${cpus}: ${printDuration(quota)} in every ${printDuration(period)}`;
}

/** Empty where the text speaks for itself. */
export function meaningOf(file: string, text: string): string {
  if (file === 'cpu.max') return quotaMeaning(text);
  if (file === 'cpuset.cpus') return text === '' ? '' : plural(CpuSet.parse(text).size, 'CPU');
  if (text === UNBOUNDED_HUGETLB) return 'no limit';
  const isSize = /^(memory\.(?!oom)|hugetlb\.|emptyDir\.)/.test(file) && /^[1-9]\d*$/.test(text);
  return isSize ? printBytes(Number(text)) : '';
}

/** Without a quota's times. */
export const briefMeaningOf = (file: string, text: string): string => meaningOf(file, text).replace(/:.*/, '');

export const shownText = (text: string): string => (text === '' ? '(empty)' : text);

/** Several `hugetlb` files that agree become one, named `hugetlb.*` or `hugetlb.2MB.*`. */
export function foldHugetlb(
  values: readonly (readonly [file: string, text: string])[],
): readonly (readonly [file: string, text: string])[] {
  const hugetlb = values.filter(([file]) => file.startsWith('hugetlb.'));
  if (hugetlb.length < 2) return values;
  const common = hugetlb[0]?.[1] ?? '';
  if (hugetlb.every(([, text]) => text === common))
    return [...values.filter((value) => !hugetlb.includes(value)), ['hugetlb.*', common]];
  const agreeing = (prefix: string, text: string): boolean => {
    const group = hugetlb.filter(([file]) => file.startsWith(prefix));
    return group.length > 1 && group.every(([, other]) => other === text);
  };
  const folded = values.map(([file, text]) => {
    const prefix = `hugetlb.${file.split('.')[1]}.`;
    return [file.startsWith(prefix) && agreeing(prefix, text) ? `${prefix}*` : file, text] as const;
  });
  return [...new Map(folded)];
}
