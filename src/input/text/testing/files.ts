import { InputError, type Problem, refuse } from '../../../model/diagnostic.js';
import type { Files } from '../../../model/files.js';

/** Files in memory, by path. `reads` lists each path as often as it was read. */
export function filesOf(contents: Record<string, string | Uint8Array> = {}): Files & { reads: string[] } {
  const reads: string[] = [];
  const below = (folder: string) => Object.keys(contents).filter((path) => path.startsWith(`${folder}/`));
  return {
    reads,
    kind: (path) => (Object.hasOwn(contents, path) ? 'file' : below(path).length > 0 ? 'folder' : undefined),
    read(path, maxBytes) {
      reads.push(path);
      const content = contents[path]!;
      const bytes = typeof content === 'string' ? new TextEncoder().encode(content) : content;
      return bytes.length > maxBytes ? refuse(`${path} is too large`) : bytes;
    },
    list: (folder) => [...new Set(below(folder).map((path) => path.slice(folder.length + 1).split('/')[0]!))].sort(),
  };
}

/** The problems of the InputError that `run` must throw. */
export function problemsOf(run: () => unknown): readonly Problem[] {
  try {
    run();
  } catch (error) {
    if (error instanceof InputError) return error.problems;
    throw error;
  }
  throw new Error('expected an InputError');
}
