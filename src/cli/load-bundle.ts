/** Loads one of the command line's bundles with the bytecode that the build saved beside it, if it saved any. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';

/** A bundle is one function expression. V8 ignores bytecode from another version of itself, and then compiles as usual. */
export function loadBundle(name: string): unknown {
  const filename = join(__dirname, name);
  const cache = `${filename}.cache`;
  const source = readFileSync(filename, 'latin1');
  const script = new Script(source, { filename, cachedData: existsSync(cache) ? readFileSync(cache) : undefined });
  const bundle = { exports: {} };
  script.runInThisContext()(bundle, bundle.exports, require);
  return bundle.exports;
}
