/** Faults found in a text that came out of a field or a flag belong to that field or flag. */
import { InputError, type Problem } from '../../model/diagnostic.js';
import { locate, type Source } from '../../model/source.js';

function relocating<T>(source: Source, read: () => T, moves: (found: Problem) => boolean): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof InputError) || !error.problems.some(moves)) throw error;
    const location = locate(source);
    throw new InputError(error.problems.map((found) => (moves(found) ? { ...found, location } : found)));
  }
}

/** Runs `read`, and puts all of its faults at `source`. */
export const placedAt = <T>(source: Source, read: () => T): T => relocating(source, read, () => true);

/** Runs `read`, and puts at `source` the faults that have no place of their own, such as a missing file. */
export const namedAt = <T>(source: Source, read: () => T): T => relocating(source, read, ({ location }) => !location);
