/** An array at a fixed address. Nothing is allocated and no index is checked: each user states its own capacity. */
@unmanaged
export class Slots<T> {
  @inline
  @operator('[]')
  get(index: i32): T {
    return load<T>(changetype<usize>(this) + usize(index) * sizeof<T>());
  }

  @inline
  @operator('[]=')
  set(index: i32, value: T): void {
    store<T>(changetype<usize>(this) + usize(index) * sizeof<T>(), value);
  }

  @inline
  from(index: i32): Slots<T> {
    return changetype<Slots<T>>(changetype<usize>(this) + usize(index) * sizeof<T>());
  }
}

export function slotsAt<T>(address: usize): Slots<T> {
  return changetype<Slots<T>>(address);
}

/** Sorts ascending, by Shell's method: as quick as insertion on a few keys, and not quadratic on thousands. */
export function sortKeys<T>(keys: Slots<T>, count: i32): void {
  let gap = 1;
  while (gap * 9 < count) gap = 3 * gap + 1;
  for (; gap > 0; gap /= 3) {
    for (let i = gap; i < count; i++) {
      const key = keys[i];
      let place = i;
      for (; place >= gap && keys[place - gap] > key; place -= gap) keys[place] = keys[place - gap];
      keys[place] = key;
    }
  }
}
