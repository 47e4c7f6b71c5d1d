import type { Diagnostic } from '../model/diagnostic.js';
import { distinct, type Problem, type Warning } from '../model/diagnostic.js';
import { printLocation } from '../model/source.js';
import { oneLine, type Palette, paletteFor, type TextOptions } from './text.js';

/** Past these, more of the same only hide the rest. JSON output has every warning. */
const MAX_ERRORS = 50;
const MAX_OF_ONE_WARNING = 3;

export function diagnosticLines(diagnostic: Diagnostic, options: TextOptions): string[] {
  const paint = paletteFor(options);
  const { message } = diagnostic;
  const head =
    diagnostic.severity === 'error'
      ? `${paint.red('error')}: ${oneLine(message)}`
      : `${paint.yellow('warning')}: ${oneLine(message)} ${paint.dim(`[${diagnostic.id}]`)}`;
  return [head, ...noteLines(diagnostic, paint).map((note) => `  ${note}`)];
}

/** Errors and warnings as a terminal shows them: the message, its place, then the remedy. Repeats are left out. */
export function formatDiagnostics(diagnostics: readonly Diagnostic[], options: TextOptions = {}): string {
  const seen = new Map<string, number>();
  const limitOf = (kind: string): number => (kind === 'error' ? MAX_ERRORS : MAX_OF_ONE_WARNING);
  const lines = distinct(diagnostics).flatMap((diagnostic) => {
    const kind = diagnostic.severity === 'error' ? 'error' : diagnostic.id;
    const count = (seen.get(kind) ?? 0) + 1;
    seen.set(kind, count);
    return count <= limitOf(kind) ? diagnosticLines(diagnostic, options) : [];
  });
  for (const [kind, count] of seen) {
    const hidden = count - limitOf(kind);
    if (hidden > 0) lines.push(kind === 'error' ? `and ${hidden} more errors` : `and ${hidden} more of [${kind}]`);
  }
  return lines.map((line) => `${line}\n`).join('');
}

/** Where it is, and what to do about it. */
export const noteLines = ({ location, remedy }: Problem | Warning, paint: Palette): string[] => [
  ...(location ? [paint.cyan(oneLine(printLocation(location)))] : []),
  ...(remedy?.split('\n').map(oneLine) ?? []),
];
