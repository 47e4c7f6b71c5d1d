import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

export const pathOf = (program: string): string | undefined =>
  (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync);

/** For `skipIf`. It says so if any is missing, since a skipped test is otherwise easy to miss. */
export function lacks(...programs: string[]): boolean {
  const missing = programs.filter((program) => !pathOf(program));
  if (missing.length > 0) process.stderr.write(`Tests are skipped: there is no ${missing.join(' or ')} on PATH.\n`);
  return missing.length > 0;
}
