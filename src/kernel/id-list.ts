/** The kernel's `bitmap_parselist`: `0-3,8`, but also `all`, `N` for the last id, and strides such as `0-7:2/4`. */
import { CpuSet } from '../model/cpuset.js';
import { fail } from './errno.js';
import { SPACE, trim } from './parse.js';

const SEPARATORS = new RegExp(`(?:,|${SPACE})*`, 'y');
const END_OF_ITEM = new RegExp(`(?=,|${SPACE}|$)`, 'y');
const U32_MAX = 2 ** 32 - 1;

/** Of each `group` ids from `first` to `last`, the first `used`. */
interface Item {
  readonly first: number;
  readonly last: number;
  readonly stride?: { readonly used: number; readonly group: number };
}

class ListReader {
  private position = 0;

  constructor(
    private readonly text: string,
    private readonly lastId: number,
  ) {}

  take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.position;
    const taken = pattern.exec(this.text)?.[0];
    this.position += taken?.length ?? 0;
    return taken;
  }

  /** The next item, if there is one. */
  item(): Item | undefined {
    this.take(SEPARATORS);
    if (this.position === this.text.length) return undefined;
    const all = this.take(/all/iy) !== undefined;
    const first = all ? 0 : this.number();
    if (!all && this.take(END_OF_ITEM) !== undefined) return { first, last: first };
    const last = all ? this.lastId : this.numberAfter(/-/y);
    if (this.take(END_OF_ITEM) !== undefined) return { first, last };
    return { first, last, stride: { used: this.numberAfter(/:/y), group: this.numberAfter(/\//y) } };
  }

  private number(): number {
    const digits = this.take(/N|\d+/y) ?? fail('EINVAL');
    const value = digits === 'N' ? this.lastId : Number(digits);
    return value > U32_MAX ? fail('EOVERFLOW') : value;
  }

  private numberAfter(mark: RegExp): number {
    return this.take(mark) === undefined ? fail('EINVAL') : this.number();
  }
}

export function parseIdList(text: string, lastId: number): CpuSet {
  const reader = new ListReader(trim(text), lastId);
  const ids = new Set<number>();
  for (let item = reader.item(); item; item = reader.item()) {
    const { first, last, stride } = item;
    // Without a stride the group is `last + 1` in 32 bits, which is 0 for the largest end.
    const { used, group } = stride ?? { used: 1, group: last === U32_MAX ? 0 : 1 };
    if (first > last || group === 0 || used > group) fail('EINVAL');
    if (last > lastId) fail('ERANGE');
    for (let id = first; id <= last; id++) if ((id - first) % group < used) ids.add(id);
    if (!stride && reader.take(/\n/y) !== undefined) break;
  }
  return CpuSet.of(ids);
}
