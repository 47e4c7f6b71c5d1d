/** Loads a bundled action with the bytecode that the build saved beside it, so that nothing need be compiled. */
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import vm from 'node:vm';

/** V8 ignores bytecode from another version of itself, and then compiles as usual. */
export function loadBundle(filename: string): unknown {
  const cache = `${filename}.cache`;
  const source = `(function (module, exports, require) {${readFileSync(filename, 'utf8')}\n})`;
  const script = new vm.Script(source, { filename, cachedData: existsSync(cache) ? readFileSync(cache) : undefined });
  const module = { exports: {} };
  script.runInThisContext()(module, module.exports, createRequire(filename));
  return module.exports;
}
