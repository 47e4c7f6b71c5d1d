// Checks that imports point one way (docs/architecture.md), and that the core does no I/O.
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';

const ENGINE = ['model', 'pod', 'input', 'api', 'allocator', 'kubelet', 'cgroups', 'kernel'];
const RESULTS = [...ENGINE, 'node', 'scheduler', 'questions'];

/** What each folder of src/ may import: `values` freely, `types` with `import type` only. */
const LAYERS = {
  model: { values: [] },
  pod: { values: ['model'] },
  input: { values: ['model', 'pod'] },
  api: { values: ['model', 'pod'] },
  allocator: { values: ['model'] },
  kubelet: { values: ['model', 'pod', 'allocator'] },
  cgroups: { values: ['model', 'pod'], types: ['kubelet'] },
  kernel: { values: ['model'] },
  node: { values: ENGINE },
  scheduler: { values: ['model', 'pod', 'kubelet'] },
  questions: { values: [...ENGINE, 'node', 'scheduler'] },
  views: { values: ['model'], types: RESULTS },
  host: { values: ['model'], types: RESULTS },
  index: { values: [...RESULTS, 'views', 'host'] },
  serve: { values: ['index', 'model'] },
  cli: { values: ['index', 'serve', 'host'] },
};
const DOES_IO = ['host', 'serve', 'cli'];
const PURE_BUILTINS = ['node:path'];
const IMPORT = /^(?:import|export)( type)?\b[^;'"]*?\bfrom '([^']+)'|\bimport\('([^']+)'\)/gm;

const layerOf = (file) => file.split('/')[0].replace(/\.[jt]s$/, '');

function faultsOf(file) {
  const layer = layerOf(file);
  if (!LAYERS[layer]) return [`src/${layer} is not a known layer`];
  const { values, types = [] } = LAYERS[layer];
  return [...readFileSync(`src/${file}`, 'utf8').matchAll(IMPORT)].flatMap(([, typeOnly, from, lazy]) => {
    const specifier = from ?? lazy;
    if (specifier.startsWith('node:')) {
      const allowed = typeOnly || DOES_IO.includes(layer) || PURE_BUILTINS.includes(specifier);
      return allowed ? [] : [`${layer} is pure and may not import ${specifier}`];
    }
    if (!specifier.startsWith('.')) return [];
    const target = layerOf(posix.join(posix.dirname(file), specifier));
    if (target === layer || values.includes(target) || (typeOnly && types.includes(target))) return [];
    return [`${layer} may ${types.includes(target) ? 'import only types from' : 'not import'} ${target}`];
  });
}

const files = readdirSync('src', { recursive: true })
  .map((file) => file.replaceAll('\\', '/'))
  .filter((file) => file.endsWith('.ts') && !/\.test\.ts$|(^|\/)testing\//.test(file));
const faults = files.flatMap((file) => faultsOf(file).map((fault) => `src/${file}: ${fault}`));
console.log(faults.length > 0 ? faults.join('\n') : `Imports point one way in ${files.length} files.`);
process.exitCode = faults.length > 0 ? 1 : 0;
