import { type Location, locate, printLocation, type Source } from './source.js';
import type { StartCause } from './start-cause.js';
import type { WarningId } from './warnings.js';

interface Message {
  /** What is wrong, quoting the value at fault. One line with no final full stop, unless the words are upstream's. */
  readonly message: string;
  readonly location?: Location;
  /** What to do about it, in whole sentences. */
  readonly remedy?: string;
}

export interface Problem extends Message {
  readonly severity: 'error';
  /** Present when the problem keeps the kubelet from starting. */
  readonly cause?: StartCause;
}

export interface StartProblem extends Problem {
  readonly cause: StartCause;
}

/** The answer stands, but the user should know this. Warnings can be silenced by id; errors cannot. */
export interface Warning extends Message {
  readonly severity: 'warning';
  readonly id: WarningId;
}

export type Diagnostic = Problem | Warning;

export interface Details {
  readonly at?: Source | undefined;
  readonly remedy?: string | undefined;
}

function details({ at, remedy }: Details): Pick<Message, 'location' | 'remedy'> {
  const location = at && locate(at);
  return { ...(location && { location }), ...(remedy !== undefined && { remedy }) };
}

export function problem(message: string, more: Details = {}): Problem {
  return { severity: 'error', message, ...details(more) };
}

export function warning(id: WarningId, message: string, more: Details = {}): Warning {
  return { severity: 'warning', id, message, ...details(more) };
}

/** Bad input or usage, with every fault that was found. Any other exception is a bug of ours. */
export class InputError extends Error {
  override readonly name: string = 'InputError';

  constructor(readonly problems: readonly Problem[]) {
    super(
      problems
        .map(({ message, location, remedy }) => [message, location && printLocation(location), remedy])
        .map((lines) => lines.filter((line) => line !== undefined).join('\n  '))
        .join('\n'),
    );
  }
}

/** Stops on one fault. */
export function refuse(message: string, more: Details = {}): never {
  throw new InputError([problem(message, more)]);
}

/** Runs `read` on every item, so that the faults of all of them are reported at once. */
export function readAll<Item, Result>(items: Iterable<Item>, read: (item: Item) => Result): Result[] {
  const problems: Problem[] = [];
  const results: Result[] = [];
  for (const item of items) {
    try {
      results.push(read(item));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      for (const found of error.problems) problems.push(found);
    }
  }
  if (problems.length > 0) throw new InputError(problems);
  return results;
}

/** The kubelet would not start. The messages are the kubelet's own. */
export class KubeletStartError extends InputError {
  override readonly name: string = 'KubeletStartError';

  constructor(override readonly problems: readonly StartProblem[]) {
    super(problems);
  }
}

export function startProblem(cause: StartCause, message: string, more: Details): StartProblem {
  return { ...problem(message, more), cause };
}

export function refuseToStart(cause: StartCause, message: string, more: Details): never {
  throw new KubeletStartError([startProblem(cause, message, more)]);
}

/** Replicas raise the same diagnostics, which are said once. */
export function distinct<Item extends Problem | Warning>(diagnostics: Iterable<Item>): Item[] {
  const byText = new Map<string, Item>();
  for (const item of diagnostics) byText.set(JSON.stringify([item.message, item.location]), item);
  return [...byText.values()];
}

/** What `start` gives, or why the kubelet refuses to. */
export function unlessRefused<Started>(start: () => Started): Started | KubeletStartError {
  try {
    return start();
  } catch (error) {
    if (error instanceof KubeletStartError) return error;
    throw error;
  }
}
