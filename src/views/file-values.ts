/** A cgroup file's raw text, with what it means beside it. */
import { CpuSet } from '../model/cpuset.js';
import { plural, printBytes, printDuration, printMillicores } from '../model/units.js';

const UNBOUNDED_HUGETLB = `${2n ** 62n}`;
const SIZE_FILE = /^(memory\.(?!oom)|hugetlb\.|emptyDir\.)/;
const POSITIVE = /^[1-9]\d*$/;

function quotaMeaning(text: string): string {
  const space = text.indexOf(' ');
  const [quota, period] = [Number(text.slice(0, space)), Number(text.slice(space))];
  if (space < 0 || !quota || !period) return 'no quota';
  const millicores = (1000 * quota) / period;
  const cpus = millicores % 1000 === 0 ? plural(millicores / 1000, 'CPU') : printMillicores(millicores);
  return `${cpus}: ${printDuration(quota)} in every ${printDuration(period)}`;
}

/** Empty where the text speaks for itself. */
export function meaningOf(file: string, text: string): string {
  if (file === 'cpu.max') return quotaMeaning(text);
  if (file === 'cpuset.cpus') return text === '' ? '' : plural(CpuSet.parse(text).size, 'CPU');
  if (text === UNBOUNDED_HUGETLB) return 'no limit';
  return SIZE_FILE.test(file) && POSITIVE.test(text) ? printBytes(Number(text)) : '';
}

/** Without a quota's times. */
export const briefMeaningOf = (file: string, text: string): string => meaningOf(file, text).replace(/:.*/, '');

export const shownText = (text: string): string => (text === '' ? '(empty)' : text);

export type FileText = readonly [file: string, text: string];

const isHugetlb = (value: FileText): boolean => value[0].startsWith('hugetlb.');

/** Several `hugetlb` files that agree become one, named `hugetlb.*` or `hugetlb.2MB.*`. */
export function foldHugetlb(values: FileText[]): FileText[] {
  const hugetlb = values.filter(isHugetlb);
  if (hugetlb.length < 2) return values;
  const common = hugetlb[0]?.[1] ?? '';
  if (hugetlb.every((value) => value[1] === common))
    return [...values.filter((value) => !isHugetlb(value)), ['hugetlb.*', common]];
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
