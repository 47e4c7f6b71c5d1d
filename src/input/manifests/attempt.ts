import { InputError, type Problem, readAll } from '../../model/diagnostic.js';

/** The result of `read`, or else undefined, with its problems added to `problems`. */
export function attempt<T>(problems: Problem[], read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    for (const found of error.problems) problems.push(found);
    return undefined;
  }
}

/** Runs every reading, so that the faults of all of them are reported at once. */
export function together<Results extends unknown[]>(
  ...reads: { [Index in keyof Results]: () => Results[Index] }
): Results {
  return readAll(reads, (read) => read()) as Results;
}

export function failOn(problems: readonly Problem[]): void {
  if (problems.length > 0) throw new InputError(problems);
}
