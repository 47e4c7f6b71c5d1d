import { getSystemErrorMap } from 'node:util';
import { refuse } from '../model/diagnostic.js';

export const errorCode = (error: unknown): unknown =>
  error instanceof Error && 'code' in error ? error.code : undefined;

/** Turns the operating system's refusal into a message for the user. */
export function explainingErrors<T>(verb: string, path: string, act: () => T): T {
  try {
    return act();
  } catch (error) {
    if (!(error instanceof Error && 'errno' in error && typeof error.errno === 'number')) throw error;
    const cause = getSystemErrorMap().get(error.errno)?.[1] ?? error.message;
    return refuse(`cannot ${verb} "${path}": ${cause}`, { remedy: 'Check the path and its permissions.' });
  }
}

/** Waits a moment for a pipe, without turning the event loop. */
export function pause(): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
}
