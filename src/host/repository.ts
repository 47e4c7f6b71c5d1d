import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, relative } from 'pathe';

function rootAbove(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : rootAbove(dirname(folder));
}

/**
 * As a code host names the file: from the root of the git repository that the working folder is in, if any. It can show
 * no line of a symbolic link.
 */
export const pathInRepository = (file: string): string | undefined =>
  existsSync(file) ? relative(rootAbove(process.cwd()) ?? '.', realpathSync(file)) : undefined;
